package backlog_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"hench/internal/backlog"
	"hench/internal/git"
)

const resultsBranch = "hench/results"

// newRepo returns a project on main whose backlog git ignores, so that no merge changes a status.
// The work of task a is on resultsBranch. Task b follows a, and c follows nothing.
func newRepo(t *testing.T) *project {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	p := newProject(t, "e", "e/a", "e/b\nblockedBy: a", "e/c")
	p.git("init", "--initial-branch=main")
	p.commit(".gitignore", ".rex\n", "Ignore the backlog")
	p.commit("code", "old\n", "Start")
	p.git("switch", "--create", resultsBranch)
	p.commit("code", "by a\n", "Do a\n\nN-DX-Status: a in_progress → completed")
	p.git("switch", "main")
	return p
}

func (p *project) git(args ...string) {
	p.Helper()
	cmd := exec.CommandContext(p.Context(), "git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir = p.root
	if out, err := cmd.CombinedOutput(); err != nil {
		p.Fatalf("git %q: %v\n%s", args, err, out)
	}
}

func (p *project) commit(file, text, message string) {
	p.Helper()
	p.check(os.WriteFile(filepath.Join(p.root, file), []byte(text), 0o666))
	p.git("add", file)
	p.git("commit", "--message", message)
}

func (p *project) completeByHand(id string) {
	p.Helper()
	_, err := p.open().Update(backlog.UpdateRequest{Ref: id, Change: backlog.Change{Status: new(backlog.Completed)}})
	p.check(err)
}

func (p *project) openWithBranches() *backlog.Backlog {
	p.Helper()
	repo, err := git.Open(p.Context(), p.root)
	p.check(err)
	b := p.open()
	b.Elsewhere = &backlog.Elsewhere{Checkout: repo, Prefixes: func() []string { return []string{"hench/"} }}
	return b
}

// wantReady checks which tasks are ready, and returns why the others are not.
func (p *project) wantReady(b *backlog.Backlog, want string) (reasons string) {
	p.Helper()
	v, err := b.View()
	p.check(err)
	var ready []string
	for _, task := range v.Units(backlog.Filter{}) {
		if v.IsReady(task) {
			ready = append(ready, string(task.ID))
		} else if !task.Status.Closed() {
			reasons += string(task.ID) + " " + v.WhyNotReady(task) + "\n"
		}
	}
	if got := strings.Join(ready, " "); got != want {
		p.Errorf("ready: %q, want %q\n%s", got, want, reasons)
	}
	return reasons
}

func TestPendingTaskThatLandedOnAnotherBranchIsNotReady(t *testing.T) {
	p := newRepo(t)
	b := p.openWithBranches()
	p.wantIn(p.wantReady(b, "c"), "a has landed on the branch "+resultsBranch)

	p.git("branch", "--move", resultsBranch, "mine") // which is neither hench's nor checked out
	p.wantReady(b, "a c")

	p.git("worktree", "add", t.TempDir(), "mine")
	p.wantIn(p.wantReady(p.openWithBranches(), "c"), "a has landed on the branch mine")
}

func TestTaskUndoneOnAnotherBranchIsReady(t *testing.T) {
	p := newRepo(t)
	p.git("switch", resultsBranch)
	p.commit("code", "undone\n", "Undo: Do a\n\nHench-Status: a completed → pending")
	p.git("switch", "main")
	p.wantReady(p.openWithBranches(), "a c")
}

func TestDependentAwaitsTheMerge(t *testing.T) {
	squash := func(p *project) {
		p.git("merge", "--squash", resultsBranch)
		p.git("commit", "--message", "All of the branch")
	}
	for name, release := range map[string]func(*project){
		"merged":   func(p *project) { p.git("merge", "--no-edit", resultsBranch) },
		"deleted":  func(p *project) { p.git("branch", "-D", resultsBranch) },
		"squashed": squash,
		"squashed, and the same lines edited": func(p *project) {
			squash(p)
			p.commit("code", "by the user\n", "Edit")
			p.commit("code", "by the user again\n", "Edit again")
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newRepo(t)
			p.completeByHand("a")
			p.commit("other", "text\n", "Move main on")
			b := p.openWithBranches()
			p.wantIn(p.wantReady(b, "c"), `b follows "Do a", whose work is on the branch `+resultsBranch)
			release(p)
			p.wantReady(b, "b c")
		})
	}
}

func TestConflictingEditIsNoMerge(t *testing.T) {
	p := newRepo(t)
	p.completeByHand("a")
	p.commit("code", "by the user\n", "Edit")
	p.wantReady(p.openWithBranches(), "c")
}

func TestDependentIsReadyWhereWorkIsBuiltOnItsBlocker(t *testing.T) {
	p := newRepo(t)
	p.completeByHand("a")
	b := p.openWithBranches()
	b.Elsewhere.Into = func() git.Hash { return resultsBranch }
	p.wantReady(b, "b c")
}
