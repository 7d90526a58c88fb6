package tools

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"hench/internal/guard"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"
)

const (
	maxMatches    = 50
	maxSearchSize = 16 << 20 // of one file, which is read whole
	searchers     = 8
	searchBatch   = 512 // files that are searched before the matches are counted
)

type searchInput struct{ Pattern, Path, Glob string }

func (b *Box) searchTool() tool {
	return tool{
		name: "search_files", readOnly: true, run: typed(b.searchFiles),
		description: fmt.Sprintf("Find lines by a regular expression, as file:line: text, %d at most. "+
			"It skips binary files and what git ignores.", maxMatches),
		params: []param{
			{name: "pattern", Kind: text, need: required, About: "An RE2 regular expression. Start it with (?i) to ignore case."},
			pathParam("The folder or file to search", optional),
			{name: "glob", Kind: text, About: "Only files that match, such as *.go or src/**/*.{ts,tsx}."},
		},
	}
}

func (b *Box) searchFiles(ctx context.Context, in searchInput) (string, error) {
	pattern, err := regexp.Compile("(?m)" + in.Pattern)
	if err != nil {
		return "", fmt.Errorf("%w\nThe pattern is RE2, which has no look-around or back-reference. Put a backslash before a literal ( or [.", err)
	}
	files, err := b.filesToSearch(ctx, in)
	if err != nil {
		return "", err
	}
	var lines []string
	for batch := range slices.Chunk(files, searchBatch) {
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		found := make([][]string, len(batch))
		var group errgroup.Group
		group.SetLimit(searchers)
		for i, file := range batch {
			group.Go(func() error {
				found[i] = b.searchFile(file, pattern)
				return nil
			})
		}
		_ = group.Wait() // none fails
		lines = append(lines, slices.Concat(found...)...)
		if len(lines) > maxMatches {
			lines = append(lines[:maxMatches], "[There are more matches. Narrow the pattern, the path or the glob.]")
			break
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), fmt.Sprintf("No matches (files searched: %d).", len(files))), nil
}

// filesToSearch returns the absolute paths of the files that match the input's path and glob.
func (b *Box) filesToSearch(ctx context.Context, in searchInput) ([]string, error) {
	glob := strings.TrimPrefix(cmp.Or(in.Glob, "*"), "./")
	if !doublestar.ValidatePattern(glob) {
		return nil, fmt.Errorf("%q is not a valid glob. Give one such as *.go or src/**/*.ts.", in.Glob)
	}
	top, info, err := b.existing(cmp.Or(in.Path, "."), guard.Read)
	if err != nil || !info.IsDir() {
		return []string{top}, err
	}
	names, err := b.filesUnder(ctx, top)
	var files []string
	for _, name := range names {
		file := filepath.Join(top, name)
		if slices.ContainsFunc([]string{path.Base(name), name, b.paths.Show(file)}, func(name string) bool {
			return doublestar.MatchUnvalidated(glob, name)
		}) {
			files = append(files, file)
		}
	}
	return files, err
}

// searchFile returns the matching lines of a file.
// It returns nil for a link, or a file that is gone or cannot be read.
func (b *Box) searchFile(file string, pattern *regexp.Regexp) []string {
	info, err := b.paths.root.Lstat(b.paths.inRoot(file))
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSearchSize {
		return nil
	}
	data, err := b.paths.root.ReadFile(b.paths.inRoot(file))
	if err != nil || isBinary(data) {
		return nil
	}
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	if !pattern.Match(data) {
		return nil
	}
	// A folder that git tracks may have become a link to a blocked one.
	if _, err := b.paths.check(file, guard.Read); err != nil {
		return nil
	}
	var found []string
	number := 0
	for line := range bytes.Lines(data) {
		number++
		line = bytes.TrimSuffix(line, []byte("\n"))
		if pattern.Match(line) {
			found = append(found, fmt.Sprintf("%s:%d: %s", b.paths.Show(file), number, clip(string(line), maxQuote)))
			if len(found) > maxMatches {
				break
			}
		}
	}
	return found
}
