package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"

	"hench/internal/app/agents"
	"hench/internal/app/console"
	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/app/run"
	"hench/internal/cli"
	"hench/internal/fleet"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/proc"
	"hench/internal/settings"
	"hench/internal/slot"
	"hench/internal/ui"

	"github.com/spf13/cobra"
)

func workerCommand(a *cli.App, dial Dial) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker [folder]",
		Short: "Work on this repo's runs, with this machine's agent",
		Long: "Start a worker in a clone of the repo on each machine. After Ctrl+C, it finishes the work under way. " +
			"After a second Ctrl+C or SIGTERM, it hands that work to other workers.",
		Example: `  hench-fleet worker --slots 4
  hench-fleet worker --slots 8 --gate-jobs 2 --agent codex`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := cmd.Flags()
	slots := flags.Int("slots", 1, "work on this many tasks at once")
	name := flags.String("name", "", "the worker's `name` in records and on the screen; by default the host's name")
	cli.AddSettingFlags(flags, append(settings.MachineFlags(), "model", "gate-jobs", "git-timeout", "prevent-sleep")...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *slots < 1 || *slots > settings.MaxSlots {
			return exit.Refusef("--slots must be from 1 to %d", settings.MaxSlots)
		}
		s, err := a.SetUpAt(cmd.Context(), args, flags)
		if err != nil {
			return err
		}
		defer s.Close()
		p := s.Project
		credentials := project.ReadCredentials()
		factory := workerFactory{app: a, clone: p, flags: flags, credentials: credentials, withhold: sync.OnceValue(project.TakeCredentials)}
		host, _ := os.Hostname() // the name is only for people
		return serve(cmd.Context(), s, p.Repo.WithEnv(credentials.Env()...), dial, &fleet.Worker{
			Name: cmp.Or(ui.OneLine(*name), host, "a worker"), Slots: *slots, Gates: cmp.Or(s.Settings.GateJobs, *slots),
			Dir: p.WorkerDir(), Records: journal.RecordsIn(p.StateDir()), Clock: a.Clock,
			Prepare: factory.prepare, Log: workerLog(a), CrashLabel: p.CrashLabel,
			Recover: func(ctx context.Context) ([]slot.Shelf, error) {
				dir, err := s.SlotsDir()
				if err != nil {
					return nil, err
				}
				return slot.Recover(ctx, dir, s.SlotOptions(nil))
			},
		})
	}
	return cmd
}

func workerLog(a *cli.App) func(journal.Event) {
	var mu sync.Mutex
	var narrator ui.Narrator
	return func(e journal.Event) {
		mu.Lock()
		defer mu.Unlock()
		_, _ = io.WriteString(a.Err, narrator.Line(e))
	}
}

// serve checks that the machine can work, and then serves requests until a signal comes.
// repo is the clone, with the tokens that its fetches and pushes need.
func serve(ctx context.Context, s *run.Setup, repo *git.Repo, dial Dial, w *fleet.Worker) error {
	console.SurviveHangups()
	proc.AllowForWaits()
	release, err := proc.Hold(filepath.Join(s.Project.FleetDir(), "worker.lock"))
	if locked, ok := errors.AsType[*proc.LockedError](err); ok {
		return exit.Refusef("this clone has a worker already (process %d)\nGive that one more --slots, or use another clone.", locked.PID)
	} else if err != nil {
		return exit.Refuse(err)
	}
	defer release() //nolint:errcheck // the lock goes with the process
	plan, _, err := s.Planner().First(ctx, nil)
	if err := cmp.Or(s.Engine.Prepare(ctx), err); err != nil {
		return exit.Refuse(err)
	}
	s.Console.Notef("sandbox: %s\nagent: %s", agents.Confinement(s.Settings, plan.Workers[0].Access), plan.Workers[0].Agent.Name())

	branch, _ := repo.CurrentBranch(ctx) // with no branch, the remote is origin
	if w.Store, err = fleet.OpenRemoteStore(ctx, repo, branch, "worker", s.Agents.Writable()); err != nil {
		return exit.Refuse(err)
	}
	defer w.Store.Close()
	if err := w.Open(ctx); err != nil {
		return exit.Refuse(err)
	}
	defer w.Close()
	broker, err := dial(ctx)
	if err != nil {
		return exit.Refuse(err)
	}
	defer broker.Close()
	if s.Settings.PreventSleep {
		defer proc.KeepAwake("hench-fleet")() //nolint:errcheck // a server may have no way to inhibit sleep, and needs none
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go stopOnSignals(s.Console, w, stop)
	return cmp.Or(broker.Serve(ctx, w), context.Cause(ctx))
}

func stopOnSignals(con *console.Console, w *fleet.Worker, stop context.CancelCauseFunc) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if <-signals == os.Interrupt {
		stop(&exit.Error{Code: exit.Interrupted})
		con.Notef("stopping after the work under way; press Ctrl+C again to hand it to other workers")
		<-signals
	}
	stop(&exit.Error{Code: exit.Terminated})
	w.HandOver()
}
