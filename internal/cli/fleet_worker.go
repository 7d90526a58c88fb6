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

	"github.com/spf13/cobra"

	"hench/internal/fleet"
	"hench/internal/journal"
	"hench/internal/proc"
	"hench/internal/settings"
	"hench/internal/ui"
)

// workerSuffix names the folder, beside a clone, that holds its worker's worktrees.
const workerSuffix = "-hench-worker"

func (a *app) workerCommand(dial Dial) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker [folder]",
		Short: "Work on this repo's runs, with this machine's agent",
		Example: `  hench-fleet worker --slots 4
  hench-fleet worker --slots 8 --gate-jobs 2 --agent codex`,
		Long: "Ctrl+C lets the work under way finish. A second one, or SIGTERM, hands it to other workers.",
		Args: cobra.MaximumNArgs(1),
	}
	flags := cmd.Flags()
	slots := flags.Int("slots", 1, "work on this many tasks at once")
	name := flags.String("name", "", "what records and the screen call this worker, in place of the host's `name`")
	addSettingFlags(flags, append(settings.MachineFlags(), "model", "gate-jobs", "git-timeout", "prevent-sleep")...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *slots < 1 || *slots > settings.MaxSlots {
			return refusef("--slots must be from 1 to %d", settings.MaxSlots)
		}
		s, err := a.sessionAt(cmd.Context(), args, flags)
		if err != nil {
			return err
		}
		defer s.close()
		p := s.project
		host, _ := os.Hostname() // the name is only for people
		return s.serve(cmd.Context(), dial, &fleet.Worker{
			Name: cmp.Or(ui.OneLine(*name), host, "a worker"), Slots: *slots, Gates: cmp.Or(s.settings.GateJobs, *slots),
			Dir: p.repo.Root + workerSuffix, Records: journal.RecordsIn(p.stateDir()), Clock: a.clock,
			Equip: outfitter{a, p, flags}.equip, Log: a.workerLog(),
		})
	}
	return cmd
}

func (a *app) workerLog() func(journal.Event) {
	var mu sync.Mutex
	var narrator ui.Narrator
	return func(e journal.Event) {
		mu.Lock()
		defer mu.Unlock()
		_, _ = io.WriteString(a.stderr, narrator.Line(e))
	}
}

// serve checks that the machine can work, and has it do so until a signal comes.
func (s *session) serve(ctx context.Context, dial Dial, w *fleet.Worker) error {
	surviveHangups()
	proc.AllowForWaits()
	repo := s.project.repo
	release, err := proc.Hold(filepath.Join(s.project.fleetDir(), "worker.lock"))
	if locked, ok := errors.AsType[*proc.LockedError](err); ok {
		return refusef("this clone has a worker already (process %d)\nGive that one more --slots, or use another clone.", locked.PID)
	} else if err != nil {
		return refuse(err)
	}
	defer release() //nolint:errcheck // the lock goes with the process
	plan, _, err := s.firstPlan(ctx)
	if err := cmp.Or(s.run.Prepare(ctx, repo), repo.CheckMergeTrees(ctx), err); err != nil {
		return refuse(err)
	}
	s.notef("%s\nagent: %s", s.confinement(plan.Workers[0].Access), plan.Workers[0].Agent.Name())

	branch, _ := repo.CurrentBranch(ctx) // with none, the remote is origin
	if w.Depot, err = fleet.OpenDepot(ctx, repo, branch, "worker", s.writable()); err != nil {
		return refuse(err)
	}
	defer w.Depot.Close()
	if err := w.Open(ctx); err != nil {
		return refuse(err)
	}
	defer w.Close()
	broker, err := dial(ctx)
	if err != nil {
		return refuse(err)
	}
	defer broker.Close()
	if s.settings.PreventSleep {
		defer proc.KeepAwake("hench-fleet")() //nolint:errcheck // a server has nothing to keep it from
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go s.stopOnSignals(w, stop)
	return cmp.Or(broker.Serve(ctx, w), context.Cause(ctx))
}

func (s *session) stopOnSignals(w *fleet.Worker, stop context.CancelCauseFunc) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if <-signals == os.Interrupt {
		stop(&exitError{code: exitInterrupted})
		s.notef("stopping after the work under way; press Ctrl+C again to hand it to other workers")
		<-signals
	}
	stop(&exitError{code: exitTerminated})
	w.HandOver()
}
