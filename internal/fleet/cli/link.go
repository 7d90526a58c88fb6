package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"hench/internal/app/console"
	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/app/run"
	"hench/internal/control"
	"hench/internal/fleet"
	"hench/internal/git"
	"hench/internal/proc"
)

// link is one process's connection to the broker and the remote, for the fleet's run on the branch that is checked out.
type link struct {
	broker fleet.Broker
	store  *fleet.RemoteStore
	branch git.Branch
	spec   *fleet.Spec // nil while the branch has no run
	tip    git.Hash    // the branch's commit on the remote
	// follower is the id of another process that follows the run in this clone, or 0.
	follower int
	close    func()
}

// openLink connects to the broker and the remote, and reads the spec of the branch's run. The caller closes the link.
func openLink(ctx context.Context, s *run.Setup, dial Dial) (_ *link, err error) {
	console.SurviveHangups()
	repo := s.Project.Repo.WithEnv(project.ReadCredentials().Env()...) // git keeps the tokens even if the run later takes them out of the environment
	l := &link{}
	if l.branch, err = repo.CurrentBranch(ctx); err != nil || l.branch == "" {
		return nil, exit.Refuse(cmp.Or(err, run.ErrDetached))
	}
	user := "follower-" + url.PathEscape(string(l.branch))
	release, err := proc.Hold(filepath.Join(s.Project.FleetDir(), user+".lock"))
	if locked, ok := errors.AsType[*proc.LockedError](err); ok {
		l.follower = locked.PID
		user = fmt.Sprint("visitor-", os.Getpid())
		release = func() error { return nil }
	} else if err != nil {
		return nil, exit.Refuse(err)
	}
	l.close = func() {
		if l.store != nil {
			_ = l.store.Close() // the next store that is opened takes over whatever is left
		}
		if l.broker != nil {
			l.broker.Close()
		}
		_ = release()
	}
	if l.broker, err = dial(ctx); err == nil {
		l.store, err = fleet.OpenRemoteStore(ctx, repo, l.branch, user, s.Agents.Writable())
	}
	if err == nil {
		l.spec, l.tip, err = l.store.Spec(ctx, string(l.branch))
	}
	if err != nil {
		l.close()
		return nil, exit.Refuse(err)
	}
	return l, nil
}

// findLiveRun finds a run among the clone's live runs, where its follower has registered it.
func findLiveRun(p *project.Project, id string) (control.Run, bool) {
	if board, err := control.BoardOf(p.Repo.CommonDir); err == nil {
		for _, live := range board.Runs() {
			if live.ID == id {
				return live, true
			}
		}
	}
	return control.Run{}, false
}
