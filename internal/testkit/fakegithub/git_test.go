package fakegithub

import (
	"crypto/rand"
	"strings"
	"testing"

	"hench/internal/forge"
	"hench/internal/testkit/forgetest"
)

// stack returns a site with issue 1, which pull request 3 closes. That is from hench/b onto hench/a, from which 2 is onto main.
func stack(t *testing.T) (*Site, *forgetest.Clone) {
	t.Parallel()
	s := New(t)
	s.SeedIssues(1, "work")
	clone := forgetest.NewClone(t, s)
	clone.Commit("hench/a", "main", "a.txt", "a")
	clone.Commit("hench/b", "hench/a", "b.txt", "b")
	clone.Git("push", "origin", "main", "hench/a", "hench/b")
	defer s.lock()()
	for _, request := range []forge.NewPull{{Branch: "hench/a", Base: "main"}, {Text: forge.Text{Body: "Closes #1"}, Branch: "hench/b", Base: "hench/a"}} {
		if _, err := s.openPull(forgetest.Developer, request); err != nil {
			t.Fatal(err)
		}
	}
	return s, clone
}

func wantStates(t *testing.T, s *Site, want ...forge.PullState) {
	t.Helper()
	for i := range want {
		if thread, err := s.Thread(i + 1); err != nil || thread.State != want[i] {
			t.Errorf("number %d is %s, want %s: %v", i+1, thread.State, want[i], err)
		}
	}
}

func TestMergeIntoAnotherBranchClosesNoIssue(t *testing.T) {
	s, _ := stack(t)
	if err := s.Merge(forgetest.Owner, 3, forgetest.MergeOptions{}); err != nil {
		t.Fatal(err)
	}
	wantStates(t, s, forge.Open, forge.Open, forge.Merged)
}

func TestPushThatDeletesABaseClosesItsPulls(t *testing.T) {
	s, clone := stack(t)
	clone.Git("push", "origin", ":hench/a")
	wantStates(t, s, forge.Open, forge.Closed, forge.Closed)
}

func TestPushOfAHeadToItsBaseMerges(t *testing.T) {
	s, clone := stack(t)
	clone.Git("push", "origin", "hench/a:main")
	wantStates(t, s, forge.Open, forge.Merged, forge.Open)
}

func TestConflictIsNotMerged(t *testing.T) {
	s, clone := stack(t)
	clone.Commit("main", "main", "a.txt", "another")
	clone.Git("push", "origin", "main")
	if err := s.Merge(forgetest.Owner, 2, forgetest.MergeOptions{Squash: true}); err == nil {
		t.Error("a conflict was merged")
	}
}

func TestPullRefFollowsALargePush(t *testing.T) {
	_, clone := stack(t)
	var content strings.Builder
	for range 100_000 {
		content.WriteString(rand.Text())
	}
	head := clone.Commit("hench/b", "hench/b", "large.txt", content.String())
	clone.Git("push", "origin", "hench/b")
	if _, err := clone.TryGit("push", "--force", "origin", "main:refs/pull/3/head"); err == nil {
		t.Error("a pull request's ref took a push")
	}
	if ref := clone.Git("ls-remote", "origin", "refs/pull/3/head"); !strings.HasPrefix(ref, head) {
		t.Errorf("the ref is %q, want %s", ref, head)
	}
}

func TestPushesNeedWriteAccess(t *testing.T) {
	s, clone := stack(t)
	for person, want := range map[forgetest.Person]bool{forgetest.Reviewer: true, Workflow: true, Triager: false, forgetest.Stranger: false, "nobody": false} {
		remote := strings.Replace(s.CloneURL(), "//", "//name:"+tokenOf(person)+"@", 1)
		if _, err := clone.TryGit("-c", "http.extraHeader=", "push", remote, "main:refs/heads/pushed"); (err == nil) != want {
			t.Errorf("the push of %s gave %v", person, err)
		}
	}
}
