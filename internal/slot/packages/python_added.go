package packages

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hench/internal/shell"
)

// Notes says which Python packages agents have installed, so that other slots can have them too.
// A key is a relative path, and a value is a short text. An empty text takes an earlier note back.
type Notes map[string]string

// addition is the text of a note. The package's files are too large for git, and are in the pool's store.
type addition struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Stored  string `json:"stored"`         // its folder in the store
	From    string `json:"from"`           // the thin environment that its scripts name
	Over    string `json:"over,omitempty"` // the user's version at the time
}

// distribution is a package that is installed in a thin environment.
type distribution struct {
	name, version string
	metadata      string // its .dist-info folder, from the thin environment
	digest        string // a hash of the package's RECORD
}

// Added returns notes on what an agent has installed or removed since the last Install,
// and the name and version of each new package. It keeps a copy of those for other slots.
func (i *Installer) Added() (notes Notes, packages []string, err error) {
	notes = Notes{}
	for _, env := range i.checkout.environments {
		last := i.state.Targets[env.key()]
		if _, locked := env.lockedBy(i.root); locked || last.Manifests == "" {
			continue
		}
		now := env.distributions(i.thinPrefix(env))
		for _, name := range last.Carried {
			if _, present := now[name]; !present {
				notes[env.noteKey(name)] = ""
			}
		}
		for _, name := range slices.Sorted(maps.Keys(now)) {
			d := now[name]
			if d.digest == last.Distributions[name] || !i.isThirdParty(env, d) {
				continue
			}
			stored, err := i.store(env, d)
			if errors.Is(err, errAltered) {
				continue
			}
			if err != nil {
				return nil, nil, fmt.Errorf("keep the Python package %q: %w", name, err)
			}
			added := addition{Name: name, Version: d.version, Stored: stored, From: i.thinPrefix(env), Over: env.installedVersions()[name]}
			text, _ := json.Marshal(added) // strings always encode
			notes[env.noteKey(name)] = string(text) + "\n"
			packages = append(packages, name+" "+d.version)
		}
	}
	return notes, packages, nil
}

func (e *environment) noteKey(name string) string {
	place := e.prefix
	if e.inCheckout != "" {
		place = e.inCheckout
	}
	return path.Join("python-"+digestText(place)[:8], name+".json")
}

// distributions returns the packages of a thin environment itself, by their normal names.
func (e *environment) distributions(thin string) map[string]distribution {
	found := map[string]distribution{}
	for _, metadata := range glob(thin, path.Join(e.thinSite(), "*.dist-info")) {
		name, version := splitMetadataName(path.Base(metadata))
		found[name] = distribution{name: name, version: version, metadata: metadata, digest: digestFiles(thin, []string{metadata + "/RECORD"})}
	}
	return found
}

// inventory returns the digest of each package in the thin environment, and the names of those that notes have brought.
func (e *environment) inventory(i *Installer) (digests map[string]string, carried []string) {
	digests = map[string]string{}
	for name, d := range e.distributions(i.thinPrefix(e)) {
		digests[name] = d.digest
	}
	for _, a := range e.additions(i.notes) {
		if digests[a.Name] != "" {
			carried = append(carried, a.Name)
		}
	}
	return digests, carried
}

// isThirdParty reports whether a package is other than the project's own code, a copy of which would hide the slot's.
func (i *Installer) isThirdParty(env *environment, d distribution) bool {
	thin := i.thinPrefix(env)
	source, isFolder := sourceFolder(gjson.ParseBytes(read(thin, d.metadata, "direct_url.json")))
	if isFolder && (within(i.root, source) || within(i.checkout.root, source)) {
		return false
	}
	for _, local := range env.local {
		if name, _ := splitMetadataName(filepath.Base(local.metadata)); name == d.name {
			return false
		}
	}
	for line := range strings.Lines(string(read(thin, d.metadata, "RECORD"))) {
		file, _, _ := strings.Cut(line, ",")
		isTopModule := path.Ext(file) == ".py" && !strings.Contains(strings.TrimSuffix(file, "/__init__.py"), "/")
		inProject := func(dir string) bool { return exists(i.root, dir, file) || exists(i.root, dir, "src", file) }
		// Some packages ship their tests by mistake.
		if isTopModule && !strings.HasPrefix(file, "test") && slices.ContainsFunc(env.dirs(), inProject) {
			return false
		}
	}
	return true
}

// errAltered says that a package is no longer as its installer left it. An edit to a package never reaches a gate.
var errAltered = errors.New("the package was altered")

// store copies a package's files into the pool's store, and returns the name of their folder.
func (i *Installer) store(env *environment, d distribution) (string, error) {
	stored := d.name + "-" + digestText(d.digest, i.thinPrefix(env))[:16]
	if exists(i.checkout.store, stored) {
		return stored, nil
	}
	above, rel, err := i.openAboveThin(env)
	if err != nil {
		return "", err
	}
	defer above.Close()
	thin, err := above.OpenRoot(rel)
	if err != nil {
		return "", errAltered
	}
	defer thin.Close()

	if err := os.MkdirAll(i.checkout.store, 0o700); err != nil {
		return "", err
	}
	partial, err := os.MkdirTemp(i.checkout.store, "partial-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(partial) }() // it is gone after a success
	if err := copyRecorded(thin, d, partial); err != nil {
		return "", err
	}
	return stored, os.Rename(partial, join(i.checkout.store, stored))
}

// copyRecorded copies the files that a package's RECORD lists, but for bytecode.
func copyRecorded(thin *os.Root, d distribution, into string) error {
	list := csv.NewReader(bytes.NewReader(read(thin.Name(), d.metadata, "RECORD")))
	list.FieldsPerRecord = 3 // path, hash and size
	rows, err := list.ReadAll()
	if err != nil || len(rows) == 0 {
		return errAltered
	}
	for _, row := range rows {
		name := path.Join(path.Dir(d.metadata), row[0])
		if path.Base(path.Dir(name)) == "__pycache__" {
			continue
		}
		sum, err := copySummed(thin, name, join(into, name))
		if err != nil {
			return err
		}
		// pip rewrites the first line of a script, and an installer may leave a file's hash out.
		if want, hashed := strings.CutPrefix(row[1], "sha256="); hashed && want != sum && path.Dir(name) != "bin" {
			return errAltered
		}
	}
	return nil
}

// copySummed copies a regular file, and returns its hash as a RECORD has it.
func copySummed(from *os.Root, name, target string) (string, error) {
	info, err := from.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return "", errAltered
	}
	in, err := from.Open(name)
	if err != nil {
		return "", errAltered
	}
	defer in.Close()
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return "", err
	}
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm())
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	_, err = io.Copy(io.MultiWriter(out, sum), in)
	return base64.RawURLEncoding.EncodeToString(sum.Sum(nil)), errors.Join(err, out.Close())
}

// additions returns the packages that the notes add to an environment.
// It skips a package that the user has changed since the note.
func (e *environment) additions(notes Notes) []addition {
	var additions []addition
	for _, key := range slices.Sorted(maps.Keys(notes)) {
		var a addition
		isOurs := json.Unmarshal([]byte(notes[key]), &a) == nil && key == e.noteKey(a.Name)
		if isOurs && filepath.IsLocal(a.Stored) && a.Over == e.installedVersions()[a.Name] {
			additions = append(additions, a)
		}
	}
	return additions
}

// carry puts the packages that agents have installed into a thin environment that has just been built.
func (e *environment) carry(ctx context.Context, j *job) error {
	thin := j.thinPrefix(e)
	for _, a := range e.additions(j.notes) {
		if isDir(j.checkout.store, a.Stored) {
			if err := j.copyStored(e, a); err != nil {
				return fmt.Errorf("add the Python package %q: %w", a.Name, err)
			}
			continue
		}
		// The stored files are gone, or were stored on another machine, so pip installs the package.
		// A failure is left for the gate to find.
		if err := j.run(ctx, ".", e.pip(thin, e.installedVersions())+" --no-deps "+shell.Quote(a.Name+"=="+a.Version)); ctx.Err() != nil {
			return err
		}
	}
	return nil
}

func (j *job) copyStored(env *environment, a addition) error {
	above, rel, err := j.openAboveThin(env)
	if err != nil {
		return err
	}
	defer above.Close()
	source := join(j.checkout.store, a.Stored)
	c := copier{into: above, mapping: mapping{from: []string{a.From}, to: j.thinPrefix(env)}}
	return fs.WalkDir(os.DirFS(source), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := path.Join(rel, name)
		if entry.IsDir() {
			return above.MkdirAll(target, 0o755)
		}
		if err := above.RemoveAll(target); err != nil { // the user's version of the package may have left a script there
			return err
		}
		return c.file(join(source, name), target)
	})
}
