package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"hench/internal/control"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/fleet"
	"hench/internal/git"
	"hench/internal/goal"
	"hench/internal/journal"
	"hench/internal/proc"
	"hench/internal/ui"
)

// Dial connects to a fleet's broker.
type Dial func(context.Context) (fleet.Broker, error)

// FleetMain runs the command line of hench-fleet, and returns its exit code.
func FleetMain(dial Dial, clock engine.Clock) int {
	a := newApp(goal.Hench, clock)
	return a.execute(a.fleetCommand(dial))
}

func (a *app) fleetCommand(dial Dial) *cobra.Command {
	root := &cobra.Command{
		Use:   "hench-fleet",
		Short: "Spread a backlog over several machines, with Temporal",
		Example: `  hench-fleet worker --slots 4    # on each machine, in its clone
  hench-fleet run --loop          # in yours`,
		Long:    "The connection follows TEMPORAL_ADDRESS and Temporal's other usual settings.",
		Version: version(),
	}
	run := a.runCommand(func(s *session, ctx context.Context, f runFlags) error { return s.runFleet(ctx, dial, f) })
	run.Short, run.Example = "Work through the backlog on the workers, one tested commit per task", strings.ReplaceAll(run.Example, "hench run", "hench-fleet run")
	mcp := a.mcpCommand() // a worker gives its agents its own program for that
	mcp.Hidden = true
	root.AddCommand(a.workerCommand(dial), run, a.fleetAttachCommand(dial), a.fleetStopCommand(dial), mcp)
	return root
}

// link is one process's hold on the fleet's run of the branch that is checked out.
type link struct {
	broker fleet.Broker
	depot  *fleet.Depot
	branch git.Branch
	spec   *fleet.Spec // nil while the branch has no run
	tip    git.Hash    // of the branch on the remote
	// follower is the process that follows the run in this clone, if that is not this one.
	follower int
	close    func()
}

// openLink reaches the broker and the remote. The caller closes the link.
func (s *session) openLink(ctx context.Context, dial Dial) (_ *link, err error) {
	surviveHangups()
	repo := s.project.repo
	l := &link{}
	if l.branch, err = repo.CurrentBranch(ctx); err != nil || l.branch == "" {
		return nil, refuse(cmp.Or(err, errDetached))
	}
	user := "follower-" + url.PathEscape(string(l.branch))
	release, err := proc.Hold(filepath.Join(s.project.fleetDir(), user+".lock"))
	if locked, ok := errors.AsType[*proc.LockedError](err); ok {
		l.follower, user, release = locked.PID, fmt.Sprint("visitor-", os.Getpid()), func() error { return nil }
	} else if err != nil {
		return nil, refuse(err)
	}
	l.close = func() {
		if l.depot != nil {
			_ = l.depot.Close() // the next one takes over what stays
		}
		if l.broker != nil {
			l.broker.Close()
		}
		_ = release()
	}
	if l.broker, err = dial(ctx); err == nil {
		l.depot, err = fleet.OpenDepot(ctx, repo, l.branch, user, s.writable())
	}
	if err == nil {
		l.spec, l.tip, err = l.depot.Spec(ctx, string(l.branch))
	}
	if err != nil {
		l.close()
		return nil, refuse(err)
	}
	return l, nil
}

func (p *project) fleetDir() string { return filepath.Join(p.stateDir(), "fleet") }

// posted finds a run on the clone's board, where its follower has put it.
func (s *session) posted(id string) (control.Run, bool) {
	if board, err := control.BoardOf(s.project.repo.CommonDir); err == nil {
		for _, run := range board.Runs() {
			if run.ID == id {
				return run, true
			}
		}
	}
	return control.Run{}, false
}

// follower returns one for the link's run, which drive gives its journal.
func (s *session) follower(l *link) (*fleet.Follower, error) {
	p := s.project
	p.tasks = l.spec.Tasks
	b, err := p.openBacklog(writeBacklog)
	if err != nil {
		return nil, err
	}
	s.start, s.run.ID, s.run.Limits.Run = l.spec.Start, l.spec.Start.RunID, l.spec.MaxTime
	s.run.Origin.Tasks, s.run.Origin.Journal = p.pinTasks(b), p.journalPath(s.run.ID)
	return &fleet.Follower{
		Depot: l.depot, Broker: l.broker, Spec: l.spec, Records: p.records(), Ledger: b.Ledger, Dir: p.fleetDir(), Now: s.clock.Now,
	}, refuse(p.hideOwnFiles(p.layout.Hench + "/"))
}

// follow shows the run to its end, after giving it a halt unless that is nil.
func (s *session) follow(ctx context.Context, f *fleet.Follower, first *core.Halt) error {
	if err := os.RemoveAll(s.run.Origin.Journal); err != nil { // the remote has all that it held
		return refuse(err)
	}
	return s.drive(ctx, func(ctx context.Context, _ core.State, controls <-chan core.Event) (core.State, error) {
		f.Journal, f.Notes = s.run.Journal, s.run.Steering
		f.Unread = func(note string) {
			if run, posted := s.posted(s.run.ID); !posted || run.Steer(note) != nil { // the run's end tells of those on its post
				f.Journal.Warn("no brief took one of your notes")
			}
		}
		f.Journal.Add(journal.Event{Time: s.began, Kind: journal.LoopStart, Text: s.run.Origin.Tasks})
		return f.Follow(ctx, first, controls)
	}, func() []ui.Row {
		opts := f.Spec.Options
		opts.Task, opts.ResetDeferred = "", false
		source, _, err := s.readTasks(opts)
		if err != nil {
			return nil
		}
		return notReadyRows(source)
	})
}
