package engine

import (
	"context"
	"fmt"
	"strings"

	"hench/internal/core"
	"hench/internal/gate"
	"hench/internal/git"
	"hench/internal/workspace"
)

// Revert takes back a landed commit's work, in a commit of its own, if the gate passes without that work.
// An empty gate leaves it untested. Reopen writes the source's files for the commit, and returns their paths.
// Of the run, it needs only Dir, Lease, Workspace and Limits, and Prepare to have been called.
func (r *Run) Revert(ctx context.Context, commit git.Commit, message Message, command string, reopen func() ([]string, error)) (git.Hash, error) {
	steady, ws := context.WithoutCancel(ctx), r.Workspace
	candidate, conflicts, err := ws.Inverse(steady, commit)
	if err != nil {
		return "", err
	}
	if len(conflicts) > 0 {
		return "", fmt.Errorf("later commits have changed the same lines, in %s\nUndo those first, or resolve it by hand: git revert %s", clip(strings.Join(conflicts, ", "), 400), commit.Hash.Short())
	}
	proof := core.Tested
	if command == "" {
		proof = core.Untested
	}
	return ws.LandCandidate(steady, candidate, workspace.Landing{
		Message: labelled(message.text(nil, false), proof), Sign: r.config.Sign, Announce: func(git.Hash) error { return nil },
		Complete: func() ([]string, error) {
			if command == "" {
				return reopen()
			}
			spec := gate.Spec{Command: WithBase(command, candidate.Onto), Dir: r.Dir, Timeout: r.Limits.Gate}
			switch result, err := gate.Run(ctx, r.Lease.keeper, spec); {
			case err != nil:
				return nil, err
			case !result.Passed:
				return nil, fmt.Errorf("the gate fails without this work, so nothing has changed:\n%s\nUndo first the tasks that build on it, or give --skip-test-gate.", result.Digest)
			default:
				return reopen()
			}
		},
	})
}
