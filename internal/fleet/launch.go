package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/slot"
)

// Launch puts the follower's run on the remote, and has the broker start it. It
// fills in the config's address and alarms. isPublished must report whether a
// branch of the remote holds a commit.
func (f *Follower) Launch(ctx context.Context, config RunConfig, limits engine.Limits, isPublished func(context.Context, git.Hash) bool) error {
	spec, start := f.Spec, f.Spec.Start
	spec.FormatVersion = formatVersion
	var base git.Hash // The base is pushed with the spec, since the branch that workers fetch may lack it.
	if spec.Pulls != nil {
		spec.FormatVersion = pullsVersion
		base = git.Hash(start.Base)
	}
	_, _ = rand.Read(spec.Key[:]) // Read never fails.
	config.Address = Address{Repo: f.Store.ID, Branch: spec.Branch, Run: start.RunID, Share: KeyShare(rand.Text())}
	spec.remoteKey = spec.Key.joined(config.Share)
	config.State.Gate.Command = string(spec.Key.seal(config.State.Gate.Command))
	config.Alarms = alarms(spec.Began, limits)
	if config.Alarms != nil {
		spec.MaxTime = config.Alarms[0].At.Sub(spec.Began).Round(time.Second)
	}

	public, err := spec.sealed()
	if err := errors.Join(err, f.keepShare(config.Share)); err != nil {
		return err
	}
	if spec.commit, err = f.Store.write(ctx, "A run on "+spec.Branch, public, "", base); err != nil {
		return fmt.Errorf("commit the run's spec: %w", err)
	}
	opening, err := f.initSharedState(ctx, isPublished)
	if err != nil {
		return fmt.Errorf("commit the run's shared state: %w", err)
	}
	swaps := []git.Swap{{Ref: remoteRefs + specName(spec.Branch), To: spec.commit}, {Ref: remoteRefs + sharedStateName(start.RunID), To: opening}}
	if err := f.swap(ctx, swaps...); err != nil {
		return fmt.Errorf("put the run on %s: %w", f.Store.Remote, err)
	}
	if err := f.Broker.Start(ctx, config); err != nil {
		// The run may have started despite the error. Without its refs, it
		// ends.
		return errors.Join(fmt.Errorf("start the run at %s: %w", f.Broker, err), f.deleteRefs(ctx))
	}
	return nil
}

// initSharedState commits the first shared state, from the clone's ledger and
// the shelves that the ledger names.
func (f *Follower) initSharedState(ctx context.Context, isPublished func(context.Context, git.Hash) bool) (git.Hash, error) {
	if err := f.Backlog.Ledger.DropPending(func(_ core.ItemID, work *engine.Pending) bool { return !work.IsShelved(ctx, f.Store.Repo) }); err != nil {
		return "", err
	}
	files, err := readLedger(f.Backlog.Ledger.Dir)
	shelves, shelvesErr := f.Backlog.Ledger.Shelves()
	if err := errors.Join(err, shelvesErr, f.keepSynced(files)); err != nil {
		return "", err
	}
	// A shelf that is based on an unpushed commit of the user's would publish
	// that commit.
	shelves = slices.DeleteFunc(shelves, func(shelf git.Hash) bool {
		return !isPublished(ctx, shelf+"^") || f.holdsSecret(ctx, shelf)
	})
	user, learned := f.localGuidance()
	opening := sharedState{Ledger: files, Learned: learned, Users: map[string]userGuidance{f.cloneKey(): user}}
	return f.Store.writePacked(ctx, f.Spec, sharedStateSubject, opening, "", append([]git.Hash{f.Spec.commit}, shelves...)...)
}

// holdsSecret reports whether a shelf may hold a secret, and says yes after an
// error. A shelf may be older than the env file that makes a value a secret.
func (f *Follower) holdsSecret(ctx context.Context, shelf git.Hash) bool {
	repo, secrets := f.Store.Repo, f.Records.Secrets
	files, filesErr := slot.FilesWithSecrets(ctx, repo, secrets, shelf+"^", shelf)
	message, err := repo.RawMessage(ctx, shelf)
	return errors.Join(filesErr, err) != nil || len(files) > 0 || secrets.Replace(message) != message
}

func alarms(now time.Time, limits engine.Limits) (alarms []Alarm) {
	var lengths []time.Duration
	if limits.Run > 0 {
		lengths = append(lengths, limits.Run)
	}
	if !limits.Until.IsZero() {
		lengths = append(lengths, limits.Until.Sub(now))
	}
	if len(lengths) == 0 {
		return nil
	}
	length := slices.Min(lengths)
	return []Alarm{{At: now.Add(length)}, {At: now.Add(length + core.Grace(length)), Force: true}}
}
