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
	"hench/internal/engine"
	"hench/internal/git"
)

// landing is a try at an order to land, which has made its commit and has yet to push it.
type landing struct {
	*Trip
	at   standing
	load *load
}

// twoLandings returns two tries at the same order, and the remote's folder.
func twoLandings(t *testing.T) (tries []landing, remote string) {
	t.Helper()
	ctx, remote := t.Context(), t.TempDir()
	repo, err := git.InitScratch(ctx, t.TempDir(), "Test", "test@example.com")
	must(t, err)
	setUp := exec.CommandContext(ctx, "sh", "-c", `git init -q --bare "$0" && git remote add origin "$0" && git commit -q --allow-empty -m Start && git push -q origin HEAD:refs/heads/main`, remote)
	setUp.Dir = repo.Root
	must(t, setUp.Run())
	depot, err := OpenDepot(ctx, repo, "main", "worker", nil)
	must(t, err)
	opening, err := depot.write(ctx, "The books of a run", books{}, "")
	must(t, err)
	must(t, depot.swap(ctx, git.Swap{Ref: remoteRefs + booksName("run"), To: opening}))

	s := &station{Worker: &Worker{Depot: depot}, life: ctx, spec: &Spec{commit: opening}}
	order := Order{Address: Address{Branch: "main", Run: "run"}, Seq: 1, Job: 1, Commands: []Wire{{core.Land{}}}}
	for _, name := range []string{"first", "second"} {
		at, err := s.look(ctx, order)
		must(t, err)
		commit, err := depot.write(ctx, name, nil, "", at.tip)
		must(t, err)
		l := &load{parcel: parcel{story: story{Seq: 1, Job: 1}, Sender: name, Answer: Wire{core.Done{}}}, errand: &engine.Errand{Landed: commit}}
		tries = append(tries, landing{&Trip{station: s, order: order}, at, l})
	}
	return tries, remote
}

func (l landing) want(t *testing.T, answer core.Event, tip git.Hash) {
	t.Helper()
	got, err := l.deliver(l.at, l.load)
	now, lookErr := l.look(t.Context(), l.order)
	if err := errors.Join(err, lookErr); err != nil || got != answer || now.tip != tip {
		t.Errorf("the answer is %#v, %v, with the branch at %s; want %#v at %s", got, err, now.tip, answer, tip)
	}
}

func TestAnOrderCarriedOutTwiceLandsOnce(t *testing.T) {
	tries, _ := twoLandings(t)
	for _, try := range tries {
		try.want(t, core.Done{}, tries[0].load.errand.Landed)
	}
}

func TestARemoteThatComesBackHasNotClosedTheBranch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tries, remote := twoLandings(t)
		hook := fmt.Sprintf("#!/bin/sh\necho >> pushes\n[ $(wc -l < pushes) -gt %d ]\n", pushTries+1)
		must(t, os.MkdirAll(filepath.Join(remote, "hooks"), 0o777))
		must(t, os.WriteFile(filepath.Join(remote, "hooks", "pre-receive"), []byte(hook), 0o777))
		if answer, err := tries[0].deliver(tries[0].at, tries[0].load); err == nil {
			t.Fatalf("the order is not left to another try, but answered with %#v", answer)
		}
		tries[1].want(t, core.Done{}, tries[1].load.errand.Landed)
	})
}
