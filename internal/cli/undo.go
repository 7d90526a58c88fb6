package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/git"
)

func (a *app) undoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "undo ID [reason] [folder]",
		Short:   "Revert a landed task, and open it again",
		Example: `  hench undo 7c1e0a52 "Expiry must use the shop's time zone"`,
		Long:    "ID is that of the task, or of the commit in which it landed.\nThe revert is a new commit, and must pass the gate. The task's next brief has the reason.",
		Args:    cobra.RangeArgs(1, 3),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := refuseAgent("what has landed"); err != nil {
				return err
			}
			s, err := a.sessionAt(cmd.Context(), args[min(2, len(args)):], cmd.Flags())
			if err != nil {
				return err
			}
			defer s.close()
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			var reason string
			if len(args) > 1 {
				reason = args[1]
			}
			return s.undo(ctx, args[0], reason)
		},
	}
	addSettingFlags(cmd.Flags(), "gate", "skip-test-gate", "sandbox")
	a.addTasksFlag(cmd.Flags())
	return cmd
}

func (s *session) undo(ctx context.Context, ref, reason string) error {
	if err := s.acquire(ctx); err != nil {
		return err
	}
	p := s.project
	b, v, err := s.viewBacklog(p, writeBacklog)
	if err != nil {
		return err
	}
	t, err := v.Find(ref)
	var named git.Hash
	if errors.Is(err, backlog.ErrNoTask) { // the report and the summary list work by its commit
		if commit, id := p.landingNamed(ctx, ref); id != "" {
			named = commit
			t, err = v.Find(string(id))
		}
	}
	if err != nil {
		return refuse(err)
	}
	if err := s.openWorkspace(ctx, p.backlogPaths()); err != nil {
		return err
	}
	if s.run.Workspace.Branch() == "" {
		return refuse(errDetached)
	}
	commits, err := p.commitsMarking(ctx, v, t)
	if err != nil {
		return err
	}
	landed, found := v.Landing(commits, t)
	if !found {
		return refusef("%q has no work on this branch that hench has landed\nTo open it again: %s --force", t.Title, v.File().MoveCommand(core.ItemID(v.ShortID(t)), backlog.Pending))
	}
	if named != "" && named != landed.Hash {
		return refusef("the work of %q on this branch is %s, not %s\nTo undo that: hench undo %[2]s", t.Title, landed.Hash.Short(), named.Short())
	}
	if err := s.run.Prepare(ctx, p.repo); err != nil {
		return refuse(err)
	}
	if err := s.chooseGate(); err != nil {
		return err
	}

	reverted, err := s.run.Revert(ctx, landed, backlog.UndoMessage(landed, t, reason), s.start.GateCommand, func() ([]string, error) {
		paths, err := b.Undo(t, backlog.Undone{Commit: landed.Hash.Short(), Reason: reason})
		return backlog.FromRepoRoot(p.prefix, paths), err
	})
	if err != nil {
		return fmt.Errorf("undo %q: %w", t.Title, err)
	}
	s.printf("%s reverts %s, and %q is open again.\n", reverted.Short(), landed.Hash.Short(), t.Title)
	for _, later := range v.CompletedAfter(t) {
		s.warn(fmt.Sprintf("%q was built on it, and stays completed", later.Title))
	}
	return nil
}

// landingNamed returns the commit whose hash starts with ref, and the task that it landed, or no id if there is none.
func (p *project) landingNamed(ctx context.Context, ref string) (git.Hash, core.ItemID) {
	hash, err := p.repo.Resolve(ctx, ref+"^{commit}")
	if err != nil || hash == "" || !strings.HasPrefix(string(hash), ref) {
		return "", ""
	}
	commits, err := p.repo.Log(ctx, git.Range{From: hash, Max: 1})
	if err != nil || len(commits) == 0 {
		return "", ""
	}
	return hash, backlog.LandedIn(commits[0])
}

// commitsMarking lists the commits in which the status of a task with t's id has changed, newest first.
// Another task file may have the same ids and titles, so where git tracks this one, only commits that change it count.
func (p *project) commitsMarking(ctx context.Context, v *backlog.View, t *backlog.Task) ([]git.Commit, error) {
	span := git.Range{From: "HEAD", Merged: true, Grep: backlog.CompletionMark(t)}
	if v.File() == nil {
		span.Max = 1
		return p.repo.Log(ctx, span)
	}
	paths := p.backlogPaths()
	changes, err := p.repo.Log(ctx, git.Range{From: "HEAD", Paths: paths, Max: 1})
	if err != nil {
		return nil, err
	}
	if len(changes) > 0 {
		span.Paths = paths
	}
	return p.repo.Log(ctx, span)
}
