package git

import (
	"context"
	"strconv"
	"strings"
)

// PastCommit is what a commit said and where it made changes.
type PastCommit struct {
	Hash    Hash
	Message string
	Paths   []string
}

// RecentCommits lists up to limit of HEAD's commits, newest first, leaving out merges.
func (r *Repo) RecentCommits(ctx context.Context, limit int) ([]Hash, error) {
	out, err := r.text(ctx, "rev-list", "--no-merges", "--max-count="+strconv.Itoa(limit), "HEAD", "--")
	var hashes []Hash
	for _, line := range split(out, "\n") {
		hashes = append(hashes, Hash(line))
	}
	return hashes, err
}

// PastCommits describes the given commits. It fails where a partial clone would have to fetch.
func (r *Repo) PastCommits(ctx context.Context, hashes []Hash) ([]PastCommit, error) {
	if len(hashes) == 0 {
		return nil, nil
	}
	out, err := r.exec(ctx, call{
		args: []string{
			"diff-tree", "--stdin", "-r", "-z", "--root", "--always", "--no-renames", "--name-only",
			"--encoding=UTF-8", "--format=/%H%n%B",
		},
		stdin: strings.Join(appendHashes(nil, hashes), "\n") + "\n",
		env:   []string{"GIT_ALLOW_PROTOCOL=none"},
	})
	if err != nil {
		return nil, err
	}
	var commits []PastCommit
	for _, record := range split(out, "\x00") {
		if header, ok := strings.CutPrefix(record, "/"); ok { // no path starts with a slash
			hash, message, _ := strings.Cut(header, "\n")
			commits = append(commits, PastCommit{Hash: Hash(hash), Message: message})
		} else if last := len(commits) - 1; last >= 0 {
			commits[last].Paths = append(commits[last].Paths, strings.TrimPrefix(record, "\n"))
		}
	}
	return commits, nil
}
