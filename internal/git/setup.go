package git

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Setup is a fingerprint of each file that can make git run a program: its config and its hooks.
type Setup map[string]string

// Setup takes the fingerprints, without starting a process.
func (r *Repo) Setup() Setup {
	setup := Setup{}
	for _, path := range []string{filepath.Join(r.CommonDir, "config"), filepath.Join(r.GitDir, "config.worktree")} {
		data, _ := os.ReadFile(path) // one that is missing holds nothing
		var kept strings.Builder
		ofBranch := false
		for line := range strings.Lines(string(data)) {
			// Ordinary work, a push of hench's among it, changes the sections of branches.
			if strings.HasPrefix(line, "[") {
				ofBranch = strings.HasPrefix(line, `[branch "`)
			}
			if !ofBranch {
				kept.WriteString(line)
			}
		}
		setup[path] = kept.String()
	}
	hooks, _ := os.ReadDir(r.hooksDir)
	for _, hook := range hooks {
		if path := filepath.Join(r.hooksDir, hook.Name()); !strings.HasSuffix(path, ".sample") {
			if info, err := os.Stat(path); err == nil {
				setup[path] = fmt.Sprint(info.Size(), info.Mode(), info.ModTime().UnixNano())
			}
		}
	}
	return setup
}

// Changed lists the files that differ from an earlier setup.
func (s Setup) Changed(earlier Setup) []string {
	all := maps.Clone(s)
	maps.Copy(all, earlier)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(path string) bool { return s[path] == earlier[path] })
}

// Tracks reports whether git tracks the file at a path from the root, or the file that a link there leads to.
// If git fails, it reports true.
func (r *Repo) Tracks(ctx context.Context, path string) bool {
	resolved, err := filepath.EvalSymlinks(filepath.Join(r.Root, path))
	if err != nil {
		return false
	}
	args := []string{"ls-files", "--", ":(literal,icase)" + path}
	if target, err := filepath.Rel(r.Root, resolved); err == nil && filepath.IsLocal(target) {
		args = append(args, ":(literal,icase)"+filepath.ToSlash(target))
	}
	out, err := r.text(ctx, args...)
	return err != nil || out != ""
}

// PushFolders lists the remotes that are folders on this machine.
func (r *Repo) PushFolders(ctx context.Context) []string {
	out, _ := r.text(ctx, "config", "--get-regexp", `^remote\..*\.(push)?url$`) // there may be none
	var folders []string
	for _, line := range split(out, "\n") {
		_, url, _ := strings.Cut(line, " ")
		if path := strings.TrimPrefix(url, "file://"); filepath.IsAbs(path) {
			folders = append(folders, path)
		} else if !strings.Contains(path, ":") {
			folders = append(folders, filepath.Join(r.Root, path))
		}
	}
	return folders
}
