//go:build unix

package ignored_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"hench/internal/git"
	"hench/internal/slot/ignored"
)

func TestOnlyLocalFilesAreCopied(t *testing.T) {
	local := files{
		".env": "a", "web/deep/.env.local": "b", ".claude/settings.local.json": "c", ".husky/_/.gitignore": "*",
		".husky/_/pre-commit": "d", "gen/api.go": "e", "data/out/rows.csv": "f", "app.egg-info/PKG-INFO": "g",
		"tools/build/.env": "h", ":odd \"name\"\n.cfg": "i",
	}
	p := newProject(t, ".env* .claude/ gen/ data/ *.egg-info *.cfg *.log *.o dist/ out/* rust/ cm/ app node_modules __pycache__ .hench/ vendor/", union(local, files{
		"dist/app.js": "", "out/app.js": "", "src/a.o": "", "rust/CACHEDIR.TAG": "", "rust/app": "", "cm/CMakeCache.txt": "",
		"app": "\x7fELF", "node_modules/x/index.js": "", "env/.gitignore": "*", "env/pyvenv.cfg": "", "env/bin/activate": "",
		"gen/__pycache__/a.pyc": "", "debug.log": "", "data/run.log.1": "", ".hench/run.json": "", "vendor/composer/installed.json": "",
	}))
	must(t, os.Chmod(p.path("app"), 0o755))
	must(t, os.Chmod(p.path(".env"), 0o600))
	must(t, os.Chmod(p.path(".husky/_/pre-commit"), 0o755))
	must(t, os.Mkdir(p.path("data/empty"), 0o755))
	p.git("worktree", "add", "--detach", ".claude/worktrees/one")
	p.opts.Skip = []string{".hench/"}

	s := p.newSlot()
	s.want(local)
	for _, name := range []string{".env", ".husky/_/pre-commit", "data/empty"} {
		if got, want := s.stat(name).Mode(), p.stat(name).Mode(); got != want {
			t.Errorf("%s has mode %v, want %v", name, got, want)
		}
	}
	if year := s.stat("gen/api.go").ModTime().Year(); year < 1990 || year > 2010 {
		t.Errorf("a copy is dated %d", year)
	}
}

func TestLimitsAndNamedFiles(t *testing.T) {
	named := files{"web/dist/app.js": "a", "build/config.json": "b", "keep.log": "c"}
	p := newProject(t, "dist/ build/ *.log many/ *.bin node_modules/", union(named, files{
		"build/app.js": "", "other.log": "", "big.bin": "", "node_modules/keep.log": "",
		".worktreeinclude": "keep.log\n/build/config.json\n",
	}))
	for i := range ignored.MaxFiles + 1 {
		p.write(files{fmt.Sprintf("many/%d", i): ""})
	}
	must(t, os.Truncate(p.path("big.bin"), ignored.MaxBytes+1))
	p.opts.Project = "web/"
	p.opts.Copy = []string{"di*"}

	s := p.newSlot()
	s.want(named)
	want := []string{"big.bin", "many/", "node_modules/", "other.log"}
	if got := p.checkout.Missing(s.repo.Root); !slices.Equal(got, want) {
		t.Errorf("Missing = %q, want %q", got, want)
	}

	// A named file outlives the output around it.
	s.wantReset(ignored.ResetRequest{}, false)
	s.gate(files{"build/app.js": "built"})
	s.wantReset(ignored.ResetRequest{Changed: []git.Change{{Path: "a", Deleted: true}}}, true)
	s.want(named)
}

func TestLinksStayOutOfTheCheckout(t *testing.T) {
	outside, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	p := newProject(t, ".env *.link", files{".env": "key"})
	must(t, os.Symlink(p.repo.Root, filepath.Join(outside, "back")))
	p.write(files{
		"web/.env":      "-> ../.env",
		"absolute.link": "-> " + p.path("src/main.txt"),
		"round.link":    "-> " + filepath.Join(outside, "back/src"),
		"outside.link":  "-> ../" + filepath.Base(outside),
		"above.link":    "-> ..",
	})
	p.newSlot().want(files{
		".env": "key", "web/.env": "-> ../.env", "absolute.link": "-> src/main.txt", "round.link": "-> src", "outside.link": "-> " + outside,
	})
}

func TestResetFollowsTheUser(t *testing.T) {
	p := newProject(t, ".env* data/", files{".env": "old", ".env.test": "test", "data/a": "a"})
	s := p.newSlot()
	before := s.stat(".env").ModTime()
	p.write(files{".env": "new", ".env.ci": "ci", ".env.brief": "brief"})
	p.remove(".env.test", "data")
	s.nextRun()
	p.remove(".env.brief") // in the middle of the run

	s.reset(ignored.ResetRequest{})
	s.want(files{".env": "new", ".env.ci": "ci"})
	if s.stat(".env").ModTime().Equal(before) {
		t.Error("two versions of one size have one time")
	}
}

func TestTrackedFilesWin(t *testing.T) {
	p := newProject(t, "gen conf/", files{"gen/main.txt": "local", "conf/a": "local", "conf/b": "local"})
	s := p.newSlot()
	s.remove("gen")
	s.write(files{"conf/a": "tracked", "gen": "-> src"})
	s.commit("conf/a", "gen")
	for range 2 {
		s.reset(ignored.ResetRequest{})
		s.want(files{"conf/a": "tracked", "conf/b": "local", "gen": "-> src"})
	}
}

func TestFileUnderAnUncommittedRuleIsNotCopied(t *testing.T) {
	p := newProject(t, "", files{".gitignore": "private.yaml\n.env\n", "private.yaml": "mine", ".env": "key"})
	s := p.newSlot()
	s.want(files{".env": "key"})
	if got := p.checkout.Missing(s.repo.Root); !slices.Equal(got, []string{"private.yaml"}) {
		t.Errorf("Missing = %q", got)
	}
}

func TestLinksOfAnAgentAreNotWrittenThrough(t *testing.T) {
	local := files{".env": "key", "data/main.txt": "rows", "gen/a": "a"}
	p := newProject(t, ".env data gen", local)
	s := p.newSlot()
	s.remove(".env", "data", "gen")
	s.write(files{".env": "-> src/main.txt", "data": "-> src", "gen": "-> " + p.path("gen")})

	collected := s.collect()
	wantSaved(t, collected, ".env", "data", "gen")
	s.reset(ignored.ResetRequest{Generated: []git.Hash{collected.Generated}})
	s.want(local)
	wantFiles(t, readAll(t, p.path("gen")), files{"a": "a"})
}

func TestNothingIgnoredCostsNothing(t *testing.T) {
	s := newProject(t, "", nil).newSlot()
	t.Setenv("PATH", "") // starting git would fail
	_, err := s.files.Reset(t.Context(), ignored.ResetRequest{Changed: []git.Change{{Path: "a.py", Deleted: true}}})
	must(t, err)
	must(t, s.files.NoteOutput(nil))
	_, err = s.files.Collect(t.Context(), nil, nil, s.saved)
	must(t, err)

	wantFiles(t, readAll(t, s.project.opts.Dir), nil)
	for _, name := range []string{s.stateFile, s.saved} {
		if _, err := os.Lstat(name); err == nil {
			t.Errorf("%s was written", name)
		}
	}
}

func TestUnchangedCopiesStartNoProcess(t *testing.T) {
	s := newProject(t, ".env gen/", files{".env": "key", "gen/a": "a"}).newSlot()
	listed := s.ignored()
	before := s.stat("../state.json")
	t.Setenv("PATH", "")
	_, err := s.files.Reset(t.Context(), ignored.ResetRequest{Ignored: listed})
	must(t, err)
	must(t, s.files.NoteOutput(listed))
	collected, err := s.files.Collect(t.Context(), listed, nil, s.saved)
	must(t, err)
	wantSaved(t, collected)
	if !os.SameFile(before, s.stat("../state.json")) {
		t.Error("the state was written again")
	}
}

func TestTheCheckoutIsNoSlot(t *testing.T) {
	p := newProject(t, "", nil)
	p.survey()
	if _, err := p.checkout.Open(p.repo, filepath.Join(t.TempDir(), "state")); err == nil {
		t.Error("Open took the user's checkout")
	}
}
