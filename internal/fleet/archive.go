package fleet

import (
	"context"
	"slices"

	"hench/internal/git"
)

// archiveBatch is the fewest ended jobs that are worth a push to the archive.
const archiveBatch = 4

// archived lists the last results of the jobs that a run's archive holds.
func archived(archive git.Ref) []git.Hash {
	results, _ := decode[[]git.Hash](archive.Message) // A follower wrote the message itself.
	return results
}

// archive moves the ended jobs that no worker needs under one ref. That keeps
// pushes fast, since git lists all of a remote's refs for each.
func (f *Follower) archive(ctx context.Context, needed []int) {
	run := f.Spec.Start.RunID
	f.ended = slices.DeleteFunc(f.ended, func(job int) bool { return f.refs[jobName(run, job)].Hash == "" })
	var results []git.Hash
	var swaps []git.Swap
	for _, job := range f.ended {
		if at := f.refs[jobName(run, job)].Hash; !slices.Contains(needed, job) && len(swaps) < maxSwaps {
			results = append(results, at)
			swaps = append(swaps, git.Swap{Ref: remoteRefs + jobName(run, job), From: at})
		}
	}
	if len(results) < archiveBatch {
		return
	}
	old := f.refs[archiveName(run)]
	commit, err := f.Store.write(ctx, "Jobs that have ended", append(archived(old), results...), "", append(results, old.Hash)...)
	if err == nil {
		_ = f.swap(ctx, append(swaps, git.Swap{Ref: remoteRefs + archiveName(run), From: old.Hash, To: commit})...) // After a failure, the next poll tries again.
	}
}
