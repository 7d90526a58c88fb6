package git

import (
	"context"
	"slices"
	"strings"
)

// HeadMove is how HEAD has moved on from a commit.
type HeadMove struct {
	Head Hash
	// Paths holds each path that a new commit changed, once. A merge is compared with each of its parents.
	Paths []string
}

// LogSince tells in one process where HEAD is and what has changed since the commit from.
// It is not ok if HEAD does not descend from that commit. It fails where a partial clone would have to fetch.
func (r *Repo) LogSince(ctx context.Context, from Hash) (move HeadMove, ok bool, err error) {
	// HEAD comes first in any order. With --topo-order, git would read every commit that its commit-graph file lacks.
	out, err := r.exec(ctx, call{
		args: []string{
			"log", "-z", "--left-right", "--root", "--diff-merges=separate", "--name-only",
			"--no-renames", "--no-show-signature", "--format=/%m%H", string(from) + "...HEAD", "--",
		},
		env: []string{"GIT_ALLOW_PROTOCOL=none"},
	})
	if err != nil {
		return HeadMove{}, false, err
	}
	move.Head = from
	for i, record := range split(out, "\x00") {
		header, isHeader := strings.CutPrefix(record, "/") // no path starts with a slash
		hash, inHead := strings.CutPrefix(header, ">")
		switch {
		case !isHeader:
			move.Paths = append(move.Paths, strings.TrimPrefix(record, "\n"))
		case !inHead:
			return HeadMove{}, false, nil
		case i == 0:
			move.Head = Hash(hash)
		}
	}
	slices.Sort(move.Paths)
	move.Paths = slices.Compact(move.Paths)
	return move, true, nil
}
