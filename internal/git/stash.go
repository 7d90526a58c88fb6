package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Stash is one entry of the list of stashes.
type Stash struct {
	Commit  Hash
	Date    string // of the commit, in ISO 8601
	Message string
}

// Stashes lists the stashes, oldest first.
func (r *Repo) Stashes(ctx context.Context) ([]Stash, error) {
	out, err := r.text(ctx, "stash", "list", "--no-show-signature", "--format=%H %cI %gs")
	var stashes []Stash
	for _, line := range slices.Backward(split(out, "\n")) {
		if fields := strings.SplitN(line, " ", 3); len(fields) == 3 {
			stashes = append(stashes, Stash{Commit: Hash(fields[0]), Date: fields[1], Message: fields[2]})
		}
	}
	return stashes, err
}

// StoreStash puts a stash on top of the list, unless it is there.
func (r *Repo) StoreStash(ctx context.Context, stash Stash) error {
	_, err := r.uninterruptible().exec(ctx, call{
		args: []string{"stash", "store", "--message=" + stash.Message, string(stash.Commit)}, env: []string{"GIT_COMMITTER_DATE=" + stash.Date},
	})
	return err
}

// DropStash removes stash@{n}. The newest stash is number 0.
func (r *Repo) DropStash(ctx context.Context, n int) error {
	return r.uninterruptible().run(ctx, "stash", "drop", "--quiet", fmt.Sprintf("stash@{%d}", n))
}
