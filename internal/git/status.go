package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Status is one scan of a checkout.
type Status struct {
	Head    Hash   // empty before the first commit
	Branch  Branch // empty when detached
	Entries []Entry
	// Ignored lists ignored files, and ignored folders with a closing slash.
	Ignored []string
}

// Entry is a path on which HEAD, the index and the work tree do not all agree.
type Entry struct {
	Path      string // a nested repository has a closing slash
	Staged    bool   // the index differs from HEAD
	Unstaged  bool   // the work tree differs from the index, as it does for an untracked file
	Untracked bool
	Missing   bool // the index has the path, and the work tree does not
	Submodule bool
}

// Status scans the checkout without writing to the index.
func (r *Repo) Status(ctx context.Context) (Status, error) {
	return r.status(ctx, "none")
}

// Scan is Status that starts no git in a submodule, whose config an agent may have written.
func (r *Repo) Scan(ctx context.Context) (Status, error) {
	return r.status(ctx, "dirty")
}

// RefreshIndex saves the times of the files that have not changed, so that later scans need not read them.
func (r *Repo) RefreshIndex(ctx context.Context) error {
	if err := r.run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh"); !exitedWithOne(err) {
		return err
	}
	return nil
}

// StatusOf is Status for some files and folders only.
func (r *Repo) StatusOf(ctx context.Context, paths []string) (Status, error) {
	if len(paths) == 0 {
		return Status{}, nil
	}
	return r.status(ctx, "dirty", paths...)
}

func (r *Repo) status(ctx context.Context, submodules string, paths ...string) (Status, error) {
	out, err := r.exec(ctx, call{env: []string{"GIT_OPTIONAL_LOCKS=0", "GIT_LITERAL_PATHSPECS=1"}, args: append([]string{
		"status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
		"--untracked-files=all", "--ignored=matching", "--ignore-submodules=" + submodules, "--",
	}, paths...)})
	if err != nil {
		return Status{}, err
	}
	return parseStatus(out)
}

func parseStatus(out string) (Status, error) {
	var s Status
	for _, record := range split(out, "\x00") {
		kind, rest, _ := strings.Cut(record, " ")
		switch kind {
		case "#":
			if head, ok := strings.CutPrefix(rest, "branch.oid "); ok && head != "(initial)" {
				s.Head = Hash(head)
			} else if name, ok := strings.CutPrefix(rest, "branch.head "); ok && name != "(detached)" {
				s.Branch = Branch(name)
			}
		case "!":
			s.Ignored = append(s.Ignored, rest)
		case "?":
			s.Entries = append(s.Entries, Entry{Path: rest, Unstaged: true, Untracked: true})
		default:
			count := 8
			if kind == "u" {
				count = 10
			}
			fields := strings.SplitN(rest, " ", count)
			if len(fields) != count || len(fields[0]) != 2 || len(fields[1]) != 4 {
				return s, fmt.Errorf("git status printed %q, which hench cannot read", record)
			}
			index, tree, sub := fields[0][0], fields[0][1], fields[1]
			s.Entries = append(s.Entries, Entry{
				Path:      fields[count-1],
				Staged:    index != '.' || tree == 'A', // an A for the work tree means `git add -N`
				Unstaged:  tree != '.',
				Missing:   tree == 'D',
				Submodule: sub[0] == 'S',
			})
		}
	}
	return s, nil
}

// Operation is a merge, rebase or the like that has been left half done.
type Operation struct {
	Name string // the git command that began the operation
	// Replays says that the operation applies commits one by one, so that the files may lack some of them.
	Replays bool
	marker  string
	quit    []string
}

// Operations lists what is half done in the checkout.
func (r *Repo) Operations() []Operation {
	var found []Operation
	for _, op := range []Operation{
		{"am", true, "rebase-apply/applying", []string{"am", "--quit"}},
		{"rebase", true, "rebase-apply/rebasing", []string{"rebase", "--quit"}},
		{"rebase", true, "rebase-merge", []string{"rebase", "--quit"}},
		{"merge", false, "MERGE_HEAD", []string{"merge", "--quit"}},
		{"cherry-pick", false, "CHERRY_PICK_HEAD", []string{"cherry-pick", "--quit"}},
		{"revert", false, "REVERT_HEAD", []string{"revert", "--quit"}},
		{"cherry-pick", false, "sequencer", []string{"cherry-pick", "--quit"}},
		{"bisect", false, "BISECT_START", []string{"bisect", "reset", "HEAD"}},
	} {
		if _, err := os.Lstat(filepath.Join(r.GitDir, op.marker)); err == nil {
			found = append(found, op)
		}
	}
	return found
}

// Quit forgets an operation, and leaves the files as they are.
func (r *Repo) Quit(ctx context.Context, op Operation) error { return r.run(ctx, op.quit...) }
