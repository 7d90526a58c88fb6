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

// link is one process's hold on the fleet's run of the branch that is checked out.
type link struct {
	broker fleet.Broker
	store  *fleet.RemoteStore
	branch git.Branch
	spec   *fleet.Spec // nil while the branch has no run
	tip    git.Hash    // of the branch on the remote
	// follower is the process that follows the run in this clone, if that is not this one.
	follower int
	close    func()
}

// openLink reaches the broker and the remote. The caller closes the link.
func openLink(ctx context.Context, s *run.Setup, dial Dial) (_ *link, err error) {
	console.SurviveHangups()
	repo := s.Project.Repo.WithEnv(project.ReadCredentials().Env()...) // the run may turn out to withhold them from all else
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
			_ = l.store.Close() // the next one takes over what stays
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

// posted finds a run on the clone's board, where its follower has put it.
func posted(p *project.Project, id string) (control.Run, bool) {
	if board, err := control.BoardOf(p.Repo.CommonDir); err == nil {
		for _, live := range board.Runs() {
			if live.ID == id {
				return live, true
			}
		}
	}
	return control.Run{}, false
}
