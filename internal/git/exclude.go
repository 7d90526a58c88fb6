package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hench/internal/atomicfile"
)

// Exclude hides patterns from git in every checkout, without touching a tracked file.
// A pattern that is listed already is not added again.
func (r *Repo) Exclude(patterns ...string) error { return r.ReplaceExcluded("", patterns...) }

// Excluded lists the lines of the file that Exclude writes. It is empty if the file cannot be read.
func (r *Repo) Excluded() []string {
	text, _ := os.ReadFile(r.excludeFile())
	return strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' || c == '\r' })
}

func (r *Repo) excludeFile() string { return filepath.Join(r.CommonDir, "info", "exclude") }

// ReplaceExcluded is Exclude, and takes out the pattern dropped in the same write, unless that is empty.
func (r *Repo) ReplaceExcluded(dropped string, patterns ...string) error {
	path := r.excludeFile()
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	isDropped := func(line string) bool { return dropped != "" && strings.TrimRight(line, "\r\n") == dropped }
	text := strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(string(old))), isDropped), "")
	for _, pattern := range patterns {
		if slices.Contains(strings.Split(strings.ReplaceAll(text, "\r", ""), "\n"), pattern) {
			continue
		}
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += pattern + "\n"
	}
	if text == string(old) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := atomicfile.Write(path, []byte(text), 0o666); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// QuotePattern makes an ignore pattern that matches just the given path.
func QuotePattern(path string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, "\n", `?`).Replace(path)
}
