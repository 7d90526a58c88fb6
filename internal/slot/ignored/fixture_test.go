//go:build unix

package ignored_test

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hench/internal/git"
	"hench/internal/slot/ignored"
)

func TestMain(m *testing.M) {
	if err := git.IgnoreUserConfig(); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

type files = map[string]string

// folder is a checkout or a slot.
type folder struct {
	t    *testing.T
	repo *git.Repo
}

// project is a user's checkout, in which git tracks .gitignore and src/main.txt.
type project struct {
	folder
	opts     ignored.Options
	checkout *ignored.Checkout
}

func newProject(t *testing.T, rules string, untracked files) *project {
	t.Helper()
	repo, err := git.InitScratch(t.Context(), t.TempDir(), "User", "user@example.com")
	must(t, err)
	p := &project{folder: folder{t, repo}, opts: ignored.Options{Dir: t.TempDir()}}
	p.write(files{".gitignore": strings.ReplaceAll(rules, " ", "\n") + "\n", "src/main.txt": "main"})
	p.commit()
	p.write(untracked)
	return p
}

// survey starts a run.
func (p *project) survey() {
	p.t.Helper()
	var err error
	p.checkout, err = ignored.Survey(p.t.Context(), p.repo, p.ignored(), p.opts)
	must(p.t, err)
}

type slot struct {
	folder
	project   *project
	files     *ignored.Files
	stateFile string
	saved     string
}

// newSlot makes a slot and resets it.
func (p *project) newSlot(generated ...git.Hash) *slot {
	p.t.Helper()
	if p.checkout == nil {
		p.survey()
	}
	dir := p.t.TempDir()
	p.git("worktree", "add", "--detach", filepath.Join(dir, "slot"))
	repo, err := git.Open(p.t.Context(), filepath.Join(dir, "slot"))
	must(p.t, err)
	s := &slot{folder: folder{p.t, repo}, project: p, stateFile: filepath.Join(dir, "state.json"), saved: filepath.Join(dir, "saved")}
	s.open()
	s.reset(ignored.ResetRequest{Generated: generated})
	return s
}

func (s *slot) open() {
	s.t.Helper()
	var err error
	s.files, err = s.project.checkout.Open(s.repo, s.stateFile)
	must(s.t, err)
}

// nextRun goes on as a new process would.
func (s *slot) nextRun() {
	s.t.Helper()
	s.project.survey()
	s.open()
}

func (s *slot) reset(req ignored.ResetRequest) bool {
	s.t.Helper()
	req.Ignored = s.ignored()
	dropped, err := s.files.Reset(s.t.Context(), req)
	must(s.t, err)
	return dropped
}

func (s *slot) wantReset(req ignored.ResetRequest, wantDropped bool) {
	s.t.Helper()
	if dropped := s.reset(req); dropped != wantDropped {
		s.t.Errorf("Reset reports dropped = %t, want %t", dropped, wantDropped)
	}
}

// gate writes files as a gate would.
func (s *slot) gate(written files) {
	s.t.Helper()
	s.write(written)
	must(s.t, s.files.NoteOutput(s.ignored()))
}

func (s *slot) collect() ignored.Collected {
	s.t.Helper()
	collected, err := s.files.Collect(s.t.Context(), s.ignored(), nil, s.saved)
	must(s.t, err)
	return collected
}

func (f folder) git(args ...string) string {
	f.t.Helper()
	out, err := exec.Command("git", append([]string{"-C", f.repo.Root}, args...)...).CombinedOutput()
	if err != nil {
		f.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func (f folder) commit(forced ...string) {
	f.t.Helper()
	f.git(append([]string{"add", "--force", ".gitignore", "src/main.txt"}, forced...)...)
	f.git("commit", "--message", "Change")
}

func (f folder) ignored() (paths []string) {
	f.t.Helper()
	for record := range strings.SplitSeq(f.git("status", "--porcelain", "-z", "--ignored=matching", "--untracked-files=all"), "\x00") {
		if name, isIgnored := strings.CutPrefix(record, "!! "); isIgnored {
			paths = append(paths, name)
		}
	}
	return paths
}

func (f folder) path(name string) string { return filepath.Join(f.repo.Root, name) }

// write makes files, and for content such as "-> target", links.
func (f folder) write(written files) {
	f.t.Helper()
	for name, content := range written {
		must(f.t, os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			must(f.t, os.Symlink(target, f.path(name)))
		} else {
			must(f.t, os.WriteFile(f.path(name), []byte(content), 0o644))
		}
	}
}

func (f folder) remove(names ...string) {
	f.t.Helper()
	for _, name := range names {
		must(f.t, os.RemoveAll(f.path(name)))
	}
}

func (f folder) stat(name string) fs.FileInfo {
	f.t.Helper()
	info, err := os.Lstat(f.path(name))
	must(f.t, err)
	return info
}

// want checks all the files but the two that every project has.
func (f folder) want(want files) {
	f.t.Helper()
	got := readAll(f.t, f.repo.Root)
	delete(got, ".gitignore")
	delete(got, ".git")
	if got["src/main.txt"] == "main" {
		delete(got, "src/main.txt")
	}
	wantFiles(f.t, got, want)
}

func readAll(t *testing.T, dir string) files {
	t.Helper()
	all := files{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		if target, err := os.Readlink(filepath.Join(dir, name)); err == nil {
			all[name] = "-> " + target
			return nil
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		all[name] = string(data)
		return err
	}))
	return all
}

func wantFiles(t *testing.T, got, want files) {
	t.Helper()
	if !maps.Equal(got, want) {
		t.Errorf("files:\n got %q\nwant %q", got, want)
	}
}

func wantSaved(t *testing.T, collected ignored.Collected, want ...string) {
	t.Helper()
	var got []string
	for _, saved := range collected.Saved {
		got = append(got, saved.Path)
	}
	if !slices.Equal(got, want) {
		t.Errorf("saved %q, want %q", got, want)
	}
}

func union(all ...files) files {
	joined := files{}
	for _, some := range all {
		maps.Copy(joined, some)
	}
	return joined
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
