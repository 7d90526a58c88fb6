//go:build unix

package fleet

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/synctest"

	"hench/internal/core"
	"hench/internal/git"
)

// landing is a try at a request to land, which has made its commit and has yet to push it.
type landing struct {
	*Execution
	at     remoteState
	upload *upload
}

// twoLandings returns two tries at the same request, and the remote's folder.
func twoLandings(t *testing.T) (tries []landing, remote string) {
	t.Helper()
	ctx, remote := t.Context(), t.TempDir()
	repo, err := git.InitScratch(ctx, t.TempDir(), "Test", "test@example.com")
	must(t, err)
	setUp := exec.CommandContext(ctx, "sh", "-c", `git init -q --bare "$0" && git remote add origin "$0" && git commit -q --allow-empty -m Start && git push -q origin HEAD:refs/heads/main`, remote)
	setUp.Dir = repo.Root
	must(t, setUp.Run())
	store, err := OpenRemoteStore(ctx, repo, "main", "worker", nil)
	must(t, err)
	opening, err := store.write(ctx, sharedStateSubject, sharedState{}, "")
	must(t, err)
	must(t, store.swap(ctx, git.Swap{Ref: remoteRefs + sharedStateName("run"), To: opening}))

	s := &workerRun{Worker: &Worker{Store: store}, life: ctx, spec: &Spec{commit: opening}}
	request := Request{Address: Address{Branch: "main", Run: "run"}, Seq: 1, Job: 1, Commands: []Wire{{core.Land{}}}}
	for _, name := range []string{"first", "second"} {
		at, err := s.fetchState(ctx, request)
		must(t, err)
		commit, err := store.write(ctx, name, nil, "", at.tip)
		must(t, err)
		l := &upload{result: result{eventList: eventList{Seq: 1, Job: 1}, Sender: name, Answer: Wire{core.Done{}}}, commands: &remoteCommands{Landed: commit, backlog: &remoteBacklog{}}}
		tries = append(tries, landing{&Execution{workerRun: s, request: request}, at, l})
	}
	return tries, remote
}

func (l landing) want(t *testing.T, answer core.Event, tip git.Hash) {
	t.Helper()
	got, err := l.deliver(l.at, l.upload)
	now, fetchErr := l.fetchState(t.Context(), l.request)
	if err := errors.Join(err, fetchErr); err != nil || got != answer || now.tip != tip {
		t.Errorf("the answer is %#v, %v, with the branch at %s; want %#v at %s", got, err, now.tip, answer, tip)
	}
}

func TestARequestCarriedOutTwiceLandsOnce(t *testing.T) {
	tries, _ := twoLandings(t)
	for _, try := range tries {
		try.want(t, core.Done{}, tries[0].upload.commands.Landed)
	}
}

func TestARemoteThatComesBackHasNotClosedTheBranch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tries, remote := twoLandings(t)
		hook := fmt.Sprintf("#!/bin/sh\necho >> pushes\n[ $(wc -l < pushes) -gt %d ]\n", pushTries+1)
		must(t, os.MkdirAll(filepath.Join(remote, "hooks"), 0o777))
		must(t, os.WriteFile(filepath.Join(remote, "hooks", "pre-receive"), []byte(hook), 0o777))
		if answer, err := tries[0].deliver(tries[0].at, tries[0].upload); err == nil {
			t.Fatalf("the order is not left to another try, but answered with %#v", answer)
		}
		tries[1].want(t, core.Done{}, tries[1].upload.commands.Landed)
	})
}
