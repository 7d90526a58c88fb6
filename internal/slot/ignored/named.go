package ignored

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"hench/internal/git"
)

// findNamed lists the paths that the user asks to have copied, in .worktreeinclude or in the settings.
func findNamed(ctx context.Context, checkout *git.Repo, opts Options) (pathSet, error) {
	var names []string
	include := filepath.Join(checkout.Root, ".worktreeinclude")
	if info, err := os.Stat(include); err == nil && info.Mode().IsRegular() {
		if names, err = checkout.UntrackedMatching(ctx, include); err != nil {
			return nil, fmt.Errorf("match .worktreeinclude: %w", err)
		}
	}
	for _, glob := range opts.Copy {
		// Joining lets a glob start with "../" where the project is not at the root.
		pattern := path.Join(escapeGlob(opts.Project), glob)
		matches, err := doublestar.Glob(os.DirFS(checkout.Root), pattern, doublestar.WithNoFollow())
		if err != nil {
			return nil, fmt.Errorf("match %q: %w\nCorrect this glob in hench.worktree.copy", glob, err)
		}
		names = append(names, matches...)
	}
	return newPathSet(names), nil
}

func escapeGlob(name string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`).Replace(name)
}
