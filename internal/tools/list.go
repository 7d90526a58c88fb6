package tools

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const maxEntries = 1000

type listInput struct {
	Path      string
	Recursive bool
}

func (b *Box) listTool() tool {
	return tool{
		name: "list_directory", readOnly: true, run: typed(b.listDirectory),
		description: "List what a folder holds. Folders end in a slash.",
		params: []param{
			pathParam("The folder", optional),
			{name: "recursive", Kind: boolean, About: "List all that is below it, but for what git ignores."},
		},
	}
}

func (b *Box) listDirectory(ctx context.Context, in listInput) (string, error) {
	dir, err := b.existingFolder(cmp.Or(in.Path, "."))
	if err != nil {
		return "", err
	}
	names, err := b.namesIn(ctx, dir, in.Recursive)
	if err != nil {
		return "", err
	}
	var entries []string
	for i, name := range names {
		if len(entries) == maxEntries {
			entries = append(entries, fmt.Sprintf("[%d more are not shown. List a subfolder, or use search_files.]", len(names)-i))
			break
		}
		file := filepath.Join(dir, name)
		switch {
		case b.paths.IsBlocked(file) || !exists(file):
		case isFolder(file):
			entries = append(entries, name+"/")
		default:
			entries = append(entries, name)
		}
	}
	return cmp.Or(strings.Join(entries, "\n"), "(the folder is empty)"), nil
}

// namesIn lists files and folders in order, by their paths from dir.
func (b *Box) namesIn(ctx context.Context, dir string, recursive bool) ([]string, error) {
	var names []string
	if !recursive {
		entries, err := fs.ReadDir(b.paths.root.FS(), filepath.ToSlash(b.paths.inRoot(dir)))
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return names, err
	}
	files, err := b.filesUnder(ctx, dir)
	for _, file := range files {
		for name := path.Clean(file); name != "."; name = path.Dir(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// filesUnder lists the files below dir that are neither ignored nor blocked, by their paths from dir.
// If dir itself is ignored, all its files are listed, since the model asked for it by name.
func (b *Box) filesUnder(ctx context.Context, dir string) ([]string, error) {
	var files []string
	var err error
	repo := b.config.Repo
	walk := repo == nil || !within(dir, filepath.Clean(repo.Root))
	if !walk {
		files, err = repo.FilesUnder(ctx, dir)
		if err == nil && len(files) == 0 {
			walk, err = repo.IgnoresFolder(ctx, dir)
		}
	}
	if walk {
		files, err = b.walk(ctx, dir)
	}
	return slices.DeleteFunc(files, func(name string) bool { return b.paths.IsBlocked(filepath.Join(dir, name)) }), err
}

func (b *Box) walk(ctx context.Context, dir string) ([]string, error) {
	var files []string
	top := filepath.ToSlash(b.paths.inRoot(dir))
	err := fs.WalkDir(b.paths.root.FS(), top, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case !entry.IsDir():
			files = append(files, strings.TrimPrefix(name, top+"/"))
		}
		return context.Cause(ctx)
	})
	return files, err
}
