package git

import (
	"context"
	"slices"
	"strings"
)

// Marked is a commit that has the trailer which Unmerged looks for.
type Marked struct {
	Branch           Branch
	Trailer, Message string
}

// Unmerged finds the commits with a trailer of one of the keys that some branches hold and into lacks.
func (r *Repo) Unmerged(ctx context.Context, keys []string, branches []Branch, into Hash) ([]Marked, error) {
	args := []string{
		"log", "-z", "--source", "--no-show-signature", "--ignore-missing", "--max-count=10000", "--fixed-strings",
		"--format=%S%n%(trailers:key=" + strings.Join(keys, ",key=") + ",valueonly,unfold,separator=%x1f)%n%B",
	}
	for _, key := range keys {
		args = append(args, "--grep="+key+": ")
	}
	for _, branch := range branches {
		args = append(args, branch.Ref())
	}
	out, err := r.exec(ctx, call{args: append(args, "^"+string(into), "--")})
	var commits []Marked
	for _, record := range split(out, "\x00") {
		if lines := strings.SplitN(record, "\n", 3); len(lines) == 3 && lines[1] != "" {
			first, _, _ := strings.Cut(lines[1], "\x1f")
			commits = append(commits, Marked{Branch(strings.TrimPrefix(lines[0], "refs/heads/")), first, lines[2]})
		}
	}
	return commits, err
}

// BranchesInUse maps the branches that other checkouts are on, and those whose names have one of the prefixes, to their tips.
func (r *Repo) BranchesInUse(ctx context.Context, prefixes ...string) (map[Branch]Hash, error) {
	out, err := r.text(ctx, "for-each-ref", "--format=%(objectname) %(refname:lstrip=2) %(worktreepath)", "refs/heads")
	branches := map[Branch]Hash{}
	for _, line := range split(out, "\n") {
		tip, rest, _ := strings.Cut(line, " ")
		name, checkout, _ := strings.Cut(rest, " ")
		named := slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		if checkout != r.Root && (checkout != "" || named) {
			branches[Branch(name)] = Hash(tip)
		}
	}
	return branches, err
}
