package workspace

import (
	"os"
	"os/exec"
	"testing"

	"hench/internal/git"
)

func TestTakeBackUndoesHalfWrittenFiles(t *testing.T) {
	dir := t.TempDir()
	shell := func(script string) string {
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return string(out)
	}
	shell(`git init -q; mkdir .git/hench; git config user.name Test; git config user.email test@example.com
		echo 1 > removed; git add -A; git commit -qm Start
		for name in removed empty whole users; do echo 2 > $name; done; git add -A; git commit -qm Work; git tag work
		git reset -q --hard HEAD^; rm removed; touch empty; echo 2 > whole; echo mine > users`)
	repo, err := git.Open(t.Context(), dir)
	if err == nil {
		err = TakeBack(t.Context(), repo, Candidate{Onto: "HEAD", Commit: "work"}, "")
	}
	if got := shell("git status --porcelain"); err != nil || got != "?? users\n" {
		t.Errorf("%v; the checkout is left as:\n%s", err, got)
	}
}
