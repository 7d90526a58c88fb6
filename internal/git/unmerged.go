package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// Marked is a commit with a certain trailer.
type Marked struct {
	Branch           Branch
	Subject, Trailer string
}

// OtherBranches lists the branches of the repo's other checkouts. It starts no process.
func (r *Repo) OtherBranches() (branches []Branch) {
	entries, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees")) // there may be none
	dirs := []string{r.CommonDir}
	for _, entry := range entries {
		dirs = append(dirs, filepath.Join(r.CommonDir, "worktrees", entry.Name()))
	}
	for _, dir := range dirs {
		head, _ := os.ReadFile(filepath.Join(dir, "HEAD")) // one that cannot be read names no branch
		if name, ok := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/"); ok && dir != r.GitDir {
			branches = append(branches, Branch(name))
		}
	}
	return branches
}

// Unmerged finds the commits with a trailer that HEAD lacks, on the given branches and on those that match a glob.
func (r *Repo) Unmerged(ctx context.Context, trailer string, branches []Branch, glob string) ([]Marked, error) {
	args := []string{
		"log", "-z", "--source", "--no-show-signature", "--ignore-missing", "--max-count=10000", "--fixed-strings", "--grep=" + trailer + ": ",
		"--format=%S%n%s%n%(trailers:key=" + trailer + ",valueonly)", "--branches=" + glob,
	}
	for _, branch := range branches {
		args = append(args, branch.Ref())
	}
	out, err := r.exec(ctx, call{args: append(args, "^HEAD", "--")})
	var commits []Marked
	for _, record := range split(out, "\x00") {
		if lines := strings.Split(record, "\n"); len(lines) > 2 {
			commits = append(commits, Marked{Branch(strings.TrimPrefix(lines[0], "refs/heads/")), lines[1], lines[2]})
		}
	}
	return commits, err
}
