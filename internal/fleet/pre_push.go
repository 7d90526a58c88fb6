package fleet

import (
	"context"
	"net/url"

	"hench/internal/git"
	"hench/internal/slot"
)

// forRun returns a copy of the store that pushes as a run requires.
func (s *RemoteStore) forRun(spec *Spec) *RemoteStore {
	store := *s
	store.hookApart = spec.Start.PullRequests
	return &store
}

// runPrePush runs the clone's pre-push hook, if it has one, as a push of the
// swaps would. If git ran the hook, the hook would inherit the forge's token.
func (s *RemoteStore) runPrePush(ctx context.Context, swaps ...git.Swap) error {
	if !s.hooked {
		return nil
	}
	address, err := s.Repo.RemoteURL(ctx, s.Remote)
	if err != nil {
		return err
	}
	if parsed, err := url.Parse(address); err == nil && parsed.User != nil {
		parsed.User = nil
		address = parsed.String()
	}
	keeper, err := slot.StartPusher(ctx, s.Repo, s.writable)
	if err != nil {
		return err
	}
	defer keeper.Close()
	for _, swap := range swaps {
		if swap.To == "" { // A deletion sends nothing.
			continue
		}
		if err := s.Repo.RunPrePush(ctx, keeper, s.Remote, address, swap); err != nil {
			return &git.Error{Command: "push", Err: err}
		}
	}
	return nil
}
