package git

import (
	"context"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Listing is the regular files of a checkout.
type Listing struct {
	// Files maps each path that no ignore rule matches to its blob.
	// The blob is empty for a file that is untracked or differs from the index.
	// Such a file may be missing, or may not be a regular file.
	Files map[string]Hash
	// Ignored holds the tracked files that an ignore rule matches.
	Ignored map[string]bool
}

// ListFiles scans the checkout without writing to the index.
func (r *Repo) ListFiles(ctx context.Context) (Listing, error) {
	var staged, unstaged, ignored []string
	var group errgroup.Group
	list := func(records *[]string, args ...string) {
		group.Go(func() error {
			out, err := r.exec(ctx, call{args: append([]string{"ls-files", "-z"}, args...)})
			*records = split(out, "\x00")
			return err
		})
	}
	list(&unstaged, "--modified", "--others", "--exclude-standard")
	list(&ignored, "--cached", "--ignored", "--exclude-standard")
	list(&staged, "--stage", "-t")
	if err := group.Wait(); err != nil {
		return Listing{}, err
	}

	l := Listing{Files: make(map[string]Hash, len(staged)), Ignored: map[string]bool{}}
	for _, record := range staged {
		// The tag is S for a file that a sparse checkout leaves out, and M for one in conflict.
		about, path, _ := strings.Cut(record, "\t")
		if strings.HasPrefix(about, "H 100") {
			l.Files[path] = Hash(about[len("H 100644 ") : len(about)-len(" 0")])
		}
	}
	for _, path := range unstaged {
		l.Files[path] = ""
	}
	for _, path := range ignored {
		l.Ignored[path] = true
		delete(l.Files, path)
	}
	return l, nil
}
