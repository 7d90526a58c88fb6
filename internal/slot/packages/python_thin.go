package packages

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hench/internal/shell"
)

// thinPrefix is where the slot has its thin version of an environment.
func (i *Installer) thinPrefix(env *environment) string {
	if env.inCheckout != "" {
		return join(i.root, env.inCheckout)
	}
	return filepath.Join(i.private, "python-"+digestText(env.prefix)[:8])
}

// openAboveThin opens the slot or its private folder, whichever holds a thin environment, and returns the path from there.
func (i *Installer) openAboveThin(env *environment) (above *os.Root, rel string, err error) {
	base := i.private
	if env.inCheckout != "" {
		base = i.root
	}
	rel, _ = relative(base, i.thinPrefix(env))
	above, err = os.OpenRoot(base)
	return above, rel, err
}

// thinSite is where a thin environment has its own packages, as a path from it.
func (e *environment) thinSite() string { return path.Join("lib", e.lib, "site-packages") }

// thinBuilder writes a thin environment.
type thinBuilder struct {
	env    *environment
	root   *os.Root // of the thin environment
	prefix string
	toSlot mapping
}

// build makes the slot's thin environment afresh. It starts no process.
func (e *environment) build(ctx context.Context, j *job) error {
	prefix := j.thinPrefix(e)
	above, rel, err := j.openAboveThin(e)
	if err != nil {
		return err
	}
	defer above.Close()
	if err := above.RemoveAll(rel); err != nil {
		return err
	}
	if err := above.MkdirAll(path.Join(rel, "bin"), 0o755); err != nil {
		return err
	}
	root, err := above.OpenRoot(rel)
	if err != nil {
		return err
	}
	defer root.Close()

	b := thinBuilder{env: e, root: root, prefix: prefix, toSlot: j.toSlot()}
	if err := errors.Join(b.writeConfig(), b.writePrograms(), b.writeSite(ctx)); err != nil {
		return fmt.Errorf("make a Python environment at %q: %w", prefix, err)
	}
	return nil
}

func (b thinBuilder) writeConfig() error {
	config := "home = " + filepath.Dir(b.env.interpreter) + "\nversion = " + strings.TrimPrefix(b.env.lib, "python") + "\n"
	if b.env.config != nil {
		config = ""
		for line := range strings.Lines(string(b.env.config)) {
			if !strings.HasPrefix(line, "include-system-site-packages") {
				config += strings.TrimSuffix(line, "\n") + "\n"
			}
		}
	}
	// Python would run the path files of the system's packages, which may name the checkout.
	config += "include-system-site-packages = false\n"
	return errors.Join(
		b.root.WriteFile("pyvenv.cfg", []byte(config), 0o644),
		b.root.WriteFile(".gitignore", []byte("*\n"), 0o644),
		b.root.Symlink("lib", "lib64"), // some builds of Python look there
	)
}

// writeSite makes the user's site folders importable through one path file.
// Python runs no path files in folders that are added that way, so writeSite copies those files and points them at the slot.
func (b thinBuilder) writeSite(ctx context.Context) error {
	if b.env.lib == "" {
		return nil
	}
	site := b.env.thinSite()
	if err := b.root.MkdirAll(site, 0o755); err != nil {
		return err
	}

	var lines []string
	for _, local := range b.env.local {
		if local.editable { // with the metadata here, pip can replace the install
			target := path.Join(site, filepath.Base(local.metadata))
			if exists(b.prefix, target) {
				continue
			}
			if err := (copier{into: b.root, mapping: b.toSlot}).folder(ctx, local.metadata, target); err != nil {
				return err
			}
			continue
		}
		// The user's environment holds a copy of their code, which the slot's code must come before.
		source := join(b.toSlot.to, local.dir)
		if isDir(source, "src") {
			source = join(source, "src")
		}
		lines = append(lines, source)
	}
	// Path files are read in the order of their names, and the others import from these folders.
	borrowed := strings.Join(append(lines, b.env.sites...), "\n") + "\n"
	if err := b.root.WriteFile(path.Join(site, "00-borrowed.pth"), []byte(borrowed), 0o644); err != nil {
		return err
	}

	for _, theirs := range slices.Backward(b.env.sites) { // the first site's file wins
		for _, name := range importHooks(theirs) {
			text := readHook(theirs, name)
			moved := b.moveCode(text)
			// An old namespace package's file works only in its own folder, and Python finds the package without it.
			isPathFile := path.Ext(name) == ".pth" && !strings.HasSuffix(name, "-nspkg.pth")
			if moved == text && !isPathFile {
				continue
			}
			if err := b.root.WriteFile(path.Join(site, name), []byte(moved), 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

// moveCode points the checkout's paths in a text at the slot.
// Paths into the environment stay, since the slot borrows it.
func (b thinBuilder) moveCode(text string) string {
	return b.toSlot.applyIf(text, func(rest string) bool {
		return b.env.inCheckout == "" || !within("/"+b.env.inCheckout, rest)
	})
}

// writePrograms gives the thin environment an interpreter, and the user's scripts with that as theirs.
func (b thinBuilder) writePrograms() error {
	if b.env.config == nil {
		for _, name := range []string{"python", "python3", b.env.lib} {
			if err := b.root.Symlink(b.env.interpreter, path.Join("bin", name)); err != nil {
				return err
			}
		}
	}
	for n, bin := range b.env.bins {
		// A virtual environment's folder holds nothing but its own programs.
		whole := n == 0 && b.env.config != nil
		entries, _ := os.ReadDir(bin) // the user may have no scripts
		for _, entry := range entries {
			err := b.writeProgram(filepath.Join(bin, entry.Name()), whole)
			if err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	return nil
}

// writeProgram brings a Python script along. With whole, it brings any other program too.
func (b thinBuilder) writeProgram(file string, whole bool) error {
	name := path.Join("bin", filepath.Base(file))
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	switch {
	case whole && resolve(file) == b.env.interpreter && within(resolve(b.env.prefix), b.env.interpreter):
		return copier{into: b.root}.file(file, name) // a link to the copy would find the user's pyvenv.cfg
	case whole && resolve(file) == b.env.interpreter, whole && info.Size() > maxText:
		return b.root.Symlink(resolve(file), name)
	case !whole && !hasShebang(file):
		return nil
	}

	text := string(read(file))
	if body, ok := b.scriptBody(text); ok {
		text = shebang(join(b.prefix, "bin", "python")) + b.moveCode(body)
	} else if !whole {
		return nil
	} else if isText([]byte(text)) { // such as activate
		text = mapping{from: []string{b.env.prefix}, to: b.prefix}.apply(text)
		if b.env.inCheckout != "" {
			text = b.toSlot.apply(text)
		}
	}
	out, err := b.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o200)
	if err != nil {
		return err
	}
	_, err = out.WriteString(text)
	return errors.Join(err, out.Close())
}

func hasShebang(file string) bool {
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := bufio.NewReaderSize(f, 16).Peek(2)
	return string(start) == "#!"
}

// The lines around the command by which a shell hands a script to Python, as pip writes them.
const (
	launcherStart = "#!/bin/sh\n'''exec' "
	launcherEnd   = " \"$0\" \"$@\"\n' '''\n"
)

// scriptBody returns a script without its shebang, if that names the environment's interpreter.
func (b thinBuilder) scriptBody(script string) (body string, ok bool) {
	first, body, ok := strings.Cut(script, launcherEnd)
	program, launched := strings.CutPrefix(first, launcherStart)
	if !ok || !launched {
		first, body, _ = strings.Cut(script, "\n")
		if program, ok = strings.CutPrefix(first, "#!"); !ok {
			return "", false
		}
		program, _, _ = strings.Cut(strings.TrimSpace(program), " -")
	}
	program = strings.Trim(program, `"'`)
	// Another virtual environment's interpreter is a link to the same program.
	foreign := exists(filepath.Dir(program), "../pyvenv.cfg") && resolve(filepath.Dir(program)) != resolve(b.env.bins[0])
	inOwnFolder := resolve(filepath.Dir(program)) == resolve(b.env.bins[0]) && strings.HasPrefix(filepath.Base(program), "python")
	return body, inOwnFolder || !foreign && resolve(program) == b.env.interpreter
}

// shebang starts a script with an interpreter. The kernel takes no long path there, and none with a space.
func shebang(interpreter string) string {
	if len(interpreter) < 126 && !strings.ContainsAny(interpreter, " \t") {
		return "#!" + interpreter + "\n"
	}
	return launcherStart + shell.Quote(interpreter) + launcherEnd
}
