package git

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Template makes throwaway repositories that look like one of the user's, borrow its objects, and never write to it.
type Template struct {
	Of     *Repo
	Config Config
	files  map[string]templateFile // by their paths in the git folder
}

type templateFile struct {
	data []byte
	mode fs.FileMode
	link string // the target, for a symbolic link
	// fallback is the target where the slot has nothing at link.
	fallback string
}

// NewTemplate reads what a repository's throwaway copies need of it.
func (r *Repo) NewTemplate(ctx context.Context) (*Template, error) {
	config, err := r.Config(ctx)
	if err != nil {
		return nil, err
	}
	t := &Template{Of: r, Config: config, files: map[string]templateFile{
		"objects/info/alternates": {data: []byte(filepath.Join(r.CommonDir, "objects") + "\n"), mode: 0o666},
	}}
	names := []string{"shallow", "info/exclude", "info/attributes"}
	hooks, _ := os.ReadDir(filepath.Join(r.CommonDir, "hooks")) // there may be none
	for _, hook := range hooks {
		if !strings.HasSuffix(hook.Name(), ".sample") {
			names = append(names, "hooks/"+hook.Name())
		}
	}
	for _, name := range names {
		t.addCopy(name)
	}
	if keys := r.gitCryptKeys(); keys != "" {
		t.files[gitCryptFolder] = templateFile{link: keys}
	}
	return t, nil
}

// addCopy takes a file of the user's git folder, if it is there.
func (t *Template) addCopy(name string) {
	path := filepath.Join(t.Of.CommonDir, name)
	info, err := os.Stat(path)
	if err != nil {
		return
	}
	target, _ := filepath.EvalSymlinks(path)
	inCheckout, _ := filepath.Rel(t.Of.Root, target)
	switch {
	case filepath.IsLocal(inCheckout) && !strings.HasPrefix(target, t.Of.CommonDir+string(filepath.Separator)):
		// A hook that is a link to one of the project's scripts must run the copy's script.
		// Git passes over a link that leads nowhere, so the user's script stands in for one that is not committed.
		t.files[name] = templateFile{link: filepath.Join(strings.Repeat("../", strings.Count(name, "/")+1), inCheckout), fallback: target}
	case info.IsDir():
		t.files[name] = templateFile{link: target}
	default:
		if data, err := os.ReadFile(path); err == nil {
			t.files[name] = templateFile{data: data, mode: info.Mode().Perm()}
		}
	}
}

// gitCryptFolder is where git-crypt looks for its keys, in each checkout's own git folder.
const gitCryptFolder = "git-crypt"

func (r *Repo) gitCryptKeys() string {
	for _, dir := range []string{r.GitDir, r.CommonDir} {
		if _, err := os.Stat(filepath.Join(dir, gitCryptFolder)); err == nil {
			return filepath.Join(dir, gitCryptFolder)
		}
	}
	return ""
}

// ShareKeys lets git-crypt work in another worktree entry of the repository.
func (r *Repo) ShareKeys(gitDir string) {
	if keys := r.gitCryptKeys(); keys != "" {
		_ = os.Symlink(keys, filepath.Join(gitDir, gitCryptFolder)) // the link may exist from an earlier run; otherwise git-crypt reports the missing keys
	}
}

// Throwaway describes one repository to make from a template.
type Throwaway struct {
	Root   string
	Head   Hash
	Branch Branch // empty leaves HEAD detached
	Tips   map[string]Hash
	Index  string // the file to copy
}

// View returns the throwaway repository in root.
// An agent may have written its config, so give the view a confined runner.
func (t *Template) View(root string) *Repo {
	gitDir := filepath.Join(root, ".git")
	return &Repo{Root: root, GitDir: gitDir, CommonDir: gitDir, Timeout: t.Of.Timeout, hooksDir: t.hooksDirIn(root)}
}

// hooksDirIn returns the folder of hooks for the checkout at root.
// A folder inside the user's checkout maps to the same place there.
func (t *Template) hooksDirIn(root string) string {
	if t.Config.hooksPath == "" || t.Of.hooksDir == filepath.Join(t.Of.CommonDir, "hooks") {
		return filepath.Join(root, ".git", "hooks")
	}
	if rel, err := filepath.Rel(t.Of.Root, t.Of.hooksDir); err == nil && filepath.IsLocal(rel) {
		return filepath.Join(root, rel)
	}
	return t.Of.hooksDir
}

// Make replaces the .git in a folder with a new repository. It writes the files that gitrepository-layout(5) describes,
// since `git init` would still leave the alternates, the refs and the index to be written.
func (t *Template) Make(repo Throwaway) error {
	gitDir := filepath.Join(repo.Root, ".git")
	if err := os.RemoveAll(gitDir); err != nil {
		return err
	}
	files := maps.Clone(t.files)
	text := func(name, content string) { files[name] = templateFile{data: []byte(content), mode: 0o666} }
	text("config", t.configFor(repo.Root))
	text("packed-refs", packRefs(repo))
	text("HEAD", string(repo.Head)+"\n")
	if repo.Branch != "" {
		text("HEAD", "ref: "+repo.Branch.Ref()+"\n")
	}
	if err := os.MkdirAll(filepath.Join(gitDir, "refs"), 0o777); err != nil {
		return err
	}
	for name, file := range files {
		if err := file.write(filepath.Join(gitDir, name)); err != nil {
			return err
		}
	}
	return copyIndex(repo.Index, filepath.Join(gitDir, "index"))
}

func (f templateFile) write(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if f.fallback != "" {
		if _, err := os.Stat(filepath.Join(filepath.Dir(path), f.link)); err != nil {
			return os.Symlink(f.fallback, path)
		}
	}
	if f.link != "" {
		return os.Symlink(f.link, path)
	}
	return os.WriteFile(path, f.data, f.mode)
}

func packRefs(repo Throwaway) string {
	var text strings.Builder
	text.WriteString("# pack-refs with: \n") // git can do without this line, and .NET's build cannot
	if repo.Branch != "" {
		text.WriteString(string(repo.Head) + " " + repo.Branch.Ref() + "\n")
	}
	for _, name := range slices.Sorted(maps.Keys(repo.Tips)) {
		if name != repo.Branch.Ref() {
			text.WriteString(string(repo.Tips[name]) + " " + name + "\n")
		}
	}
	return text.String()
}

func (t *Template) configFor(root string) string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	var text strings.Builder
	set := func(section, key, value string) {
		fmt.Fprintf(&text, "[%s]\n\t%s = \"%s\"\n", section, key, quote(value))
	}
	set("include", "path", filepath.Join(t.Of.CommonDir, "config"))
	set("include", "path", filepath.Join(t.Of.GitDir, "config.worktree"))
	if t.Config.objectFormat != "" {
		set("core", "repositoryFormatVersion", "1")
		set("extensions", "objectFormat", t.Config.objectFormat)
	}
	// An identity from `includeIf gitdir:` would not reach another folder.
	for _, entry := range t.Config.identity {
		set("user", entry[0], entry[1])
	}
	if t.Config.hooksPath != "" {
		set("core", "hooksPath", t.hooksDirIn(root))
	}
	for _, key := range []string{"bare", "sparseCheckout", "fsmonitor", "splitIndex"} {
		set("core", key, "false")
	}
	set("core", "logAllRefUpdates", "true") // the reflog is how hench finds commits that were left behind
	set("commit", "gpgSign", "false")       // these commits never land
	set("gc", "auto", "0")
	set("maintenance", "auto", "false")
	return text.String()
}

// copyIndex copies an index with its modification time, by which git decides which of its entries to trust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, 0o666); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}
