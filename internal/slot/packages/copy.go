package packages

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
)

const (
	// generatedClient is the folder of code that Prisma generates in node_modules.
	// A copy of the user's packages leaves the slot's own in place.
	generatedClient = ".prisma"

	// maxText is the size up to which a file is searched for paths. Larger ones are programs and bundles.
	maxText = 1 << 20
)

// errNamesCheckout says that a strict copy has met a text file with the checkout's path in it.
var errNamesCheckout = errors.New("the packages name the checkout")

// copier copies from the user's folders to a slot, and points paths in links and text files at the slot.
type copier struct {
	into    *os.Root // no link that an agent left can lead a write out of it
	mapping mapping
	strict  bool // a text file that names the checkout is errNamesCheckout
}

// folder copies the folder source to target, a path from the copier's root. It leaves out caches.
func (c copier) folder(ctx context.Context, source, target string) error {
	source = resolve(source)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	err := fs.WalkDir(os.DirFS(source), ".", func(name string, entry fs.DirEntry, err error) error {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if !entry.IsDir() {
			return nil
		}
		dir := path.Join(target, name)
		if isCache(dir) {
			return fs.SkipDir
		}
		if _, err := c.into.Lstat(dir); err == nil && entry.Name() == generatedClient {
			return fs.SkipDir
		}
		if err := c.into.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		group.Go(func() error { return c.entries(source, name, dir) })
		return nil
	})
	if failure := group.Wait(); failure != nil {
		err = failure // this failure is what cancelled the walk
	}
	if err != nil {
		return fmt.Errorf("copy %q: %w", source, err)
	}
	return nil
}

func isCache(dir string) bool {
	caches := []string{".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".astro"}
	return path.Base(path.Dir(dir)) == nodeModules && slices.Contains(caches, path.Base(dir))
}

// entries copies the files and links of one folder, dir, which is a path from source.
func (c copier) entries(source, dir, target string) error {
	from := join(source, dir)
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if c.into, err = c.into.OpenRoot(target); err != nil {
		return err
	}
	defer c.into.Close()
	c.strict = c.strict && !slices.ContainsFunc(upward(dir), func(d string) bool { return path.Base(d) == generatedClient })

	for _, entry := range entries {
		file := filepath.Join(from, entry.Name())
		switch {
		case entry.Type().IsRegular():
			err = c.file(file, entry.Name())
		case entry.Type()&fs.ModeSymlink != 0:
			err = c.link(source, file, entry.Name())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// link copies a symlink that lies in the folder source.
func (c copier) link(source, file, name string) error {
	target, err := os.Readlink(file)
	if err != nil {
		return err
	}
	// A link that leaves the folder is followed to its end: npm link goes through the global folder,
	// which may lead back into the checkout.
	if full := absolute(filepath.Dir(file), target); filepath.IsAbs(target) || !within(source, full) {
		if !c.mapping.names(full) {
			full = resolve(full)
		}
		target = c.mapping.apply(full)
	}
	return c.into.Symlink(target, name)
}

// file copies a regular file with its mode.
func (c copier) file(source, name string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}

	var contents io.Reader = in
	if info.Size() <= maxText {
		data := make([]byte, info.Size())
		if _, err := io.ReadFull(in, data); err != nil {
			return err
		}
		if isText(data) && c.mapping.names(string(data)) {
			if c.strict {
				return errNamesCheckout
			}
			data = []byte(c.mapping.apply(string(data)))
		}
		contents = bytes.NewReader(data)
	}

	out, err := c.into.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, contents)
	return errors.Join(err, out.Close())
}

func isText(data []byte) bool { return bytes.IndexByte(data, 0) < 0 }

// removeFolder removes a package folder, but for a generated client.
func removeFolder(root *os.Root, dir string) error {
	info, err := root.Lstat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	toRemove := []string{dir}
	if err == nil && info.IsDir() && exists(root.Name(), dir, generatedClient) {
		toRemove = nil
		for _, name := range glob(join(root.Name(), dir), "*") {
			if name != generatedClient {
				toRemove = append(toRemove, path.Join(dir, name))
			}
		}
	}
	for _, name := range toRemove {
		if err := root.RemoveAll(name); err != nil {
			return fmt.Errorf("remove %q: %w", name, err)
		}
	}
	return nil
}
