package tools

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestPathRules(t *testing.T) {
	p := newProject(t)
	const outside, protected, blocked = "hench.guard.allowOutside", "hench.guard.protectedPaths", "hench.guard.blockedPaths"
	for name, setting := range map[string]string{
		"../outside/file": outside, "sub/../../outside/file": outside, p.outside + "/file": outside,
		"out/file": outside, "out/new/file": outside, "out/../outside/file": outside, "new/../out/file": outside,
		p.dir + "2/file": outside, "a\x00b": "NUL",
		"secrets/key": blocked, "SECRETS/key": blocked, "keys/key": blocked, "secrets": blocked, ".env": blocked, "sub/.env": blocked,
		".rex/prd.json": protected, ".REX/prd.json": protected, "backlog/prd.json": protected, "dangling": protected,
		"./sub/../.rex/prd.json": protected, p.dir + "/.git/config": protected, ".hench/config.json": protected,
	} {
		expect(t, p.do("write_file", input{"path": name, "content": "x"}), "[GUARD]", setting)
		expect(t, p.do("edit_file", input{"path": name, "old_string": "\n", "new_string": "x"}), "[GUARD]", setting)
		if setting != protected {
			expect(t, p.do("read_file", input{"path": name}), "[GUARD]", setting)
			expect(t, p.do("list_directory", input{"path": name}), "[GUARD]", setting)
			expect(t, p.do("search_files", input{"path": name, "pattern": "."}), "[GUARD]", setting)
			expect(t, p.do("run_command", input{"cwd": name, "command": "ls"}), "[GUARD]", setting)
		}
	}
	p.holds(t, "../outside/file", "outside\n")
	exactly(t, p.do("read_file", input{"path": ".rex/prd.json"}), "{}\n")
	expect(t, p.do("read_file", input{"path": "loop"}), "[ERROR]", "symbolic links")

	for _, name := range []string{"new/deep/file", p.dir + "/absolute", ".rexrc", ".hench/notes", "sub/../up", "alias"} {
		expect(t, p.do("write_file", input{"path": name, "content": name}), "Wrote")
		p.holds(t, name, name)
	}
	p.holds(t, "sub/a.txt", "alias")
}

func TestProtectedLinkProtectsItsTarget(t *testing.T) {
	p := newProject(t, func(c *Config) { c.Guard.Protected = []string{"backlog"} })
	expect(t, p.do("write_file", input{"path": ".rex/prd.json", "content": ""}), "[GUARD]")
}

func TestHardLinkLeadsNowhere(t *testing.T) {
	p := newProject(t)
	must(t, os.Link(filepath.Join(p.dir, ".rex/prd.json"), filepath.Join(p.dir, "twin")))
	expect(t, p.do("write_file", input{"path": "twin", "content": "x"}), "Wrote")
	p.holds(t, ".rex/prd.json", "{}\n")
}

func TestAllowOutside(t *testing.T) {
	p := newProject(t, func(c *Config) { c.Guard.AllowOutside = true })
	expect(t, p.do("write_file", input{"path": "../outside/new", "content": "fresh"}), "Wrote")
	exactly(t, p.do("search_files", input{"path": "out", "pattern": "fresh"}), p.outside+"/new:1: fresh")
	expect(t, p.do("write_file", input{"path": ".rex/new", "content": ""}), "[GUARD]")
}

func TestPackageReachesItsSiblings(t *testing.T) {
	p := newProject(t, func(c *Config) { c.Guard.Project = filepath.Join(c.Guard.Root, "sub") })
	exactly(t, p.do("read_file", input{"path": "a.txt"}), "alpha\n")
	exactly(t, p.do("write_file", input{"path": "../lib/b.txt", "content": "beta"}), "Wrote 4 bytes to ../lib/b.txt.")
	exactly(t, p.do("search_files", input{"path": "..", "pattern": "beta|hidden"}), "../lib/b.txt:1: beta")
	exactly(t, p.do("run_command", input{"command": "echo gamma > ../lib/b.txt"}), "(no output)")
	p.holds(t, "lib/b.txt", "gamma\n")
	expect(t, p.do("read_file", input{"path": "../../outside/file"}), "[GUARD]", "outside the checkout")
}

func TestReviewerRunsCommandsAndChangesNothing(t *testing.T) {
	p := newProject(t, func(c *Config) { c.Guard.ReadOnly = true })
	p.put(t, "test.sh", "echo passed")
	exactly(t, p.do("run_command", input{"command": "sh test.sh 2>&1 | tail"}), "passed\n")
	expect(t, p.do("run_command", input{"command": "rm main.go"}), "[GUARD]", "only looks")
	expect(t, p.do("write_file", input{"path": "x", "content": ""}), "[ERROR] There is no tool")
}

func TestFileSize(t *testing.T) {
	p := newProject(t, func(c *Config) { c.MaxFileSize = 10 })
	const setting = "hench.guard.maxFileSize"
	expect(t, p.do("write_file", input{"path": "f", "content": "0123456789"}), "Wrote 10 bytes")
	expect(t, p.do("write_file", input{"path": "f", "content": "0123456789a"}), "[GUARD]", setting)
	expect(t, p.do("edit_file", input{"path": "f", "old_string": "0", "new_string": "00"}), "[GUARD]", setting)
	p.holds(t, "f", "0123456789")
	expect(t, p.do("read_file", input{"path": "main.go"}), "[GUARD]", setting, "offset")
	exactly(t, p.do("read_file", input{"path": "main.go", "limit": 5}), "package main\n")
}

func TestRead(t *testing.T) {
	p := newProject(t)
	p.put(t, "three", byteOrderMark+"a\nb\nc")
	p.put(t, "empty", "")
	p.put(t, "binary", "a\x00b")
	p.put(t, "wide", strings.Repeat("é", 100_000)+"end\nnext\n")
	exactly(t, p.do("read_file", input{"path": "three"}), "a\nb\nc")
	exactly(t, p.do("read_file", input{"path": "three", "offset": 2, "limit": 1}), "b\n[Lines 2 to 2. The file goes on at offset 3.]")
	exactly(t, p.do("read_file", input{"path": "empty"}), "(the file is empty)")
	expect(t, p.do("read_file", input{"path": "wide"}), "éé", "cut from the middle", "éend\nnext\n")
	expect(t, p.do("read_file", input{"path": "three", "offset": 4}), "[ERROR]", "the last line is 3")
	expect(t, p.do("read_file", input{"path": "binary"}), "[ERROR]", "binary")
	expect(t, p.do("read_file", input{"path": "sub"}), "[ERROR]", "is a folder")
	expect(t, p.do("write_file", input{"path": "sub", "content": ""}), "[ERROR]", "is a folder")
	expect(t, p.do("read_file", input{"path": "gone"}), "[ERROR]", "does not exist")
}

func TestPagesMakeUpTheFile(t *testing.T) {
	p := newProject(t)
	var want strings.Builder
	for i := range 20_000 {
		fmt.Fprintln(&want, "line", i)
	}
	p.put(t, "long", want.String())
	got, pages := "", 0
	for offset, more := 1, true; more; pages++ {
		var page, note string
		page, note, more = strings.Cut(p.do("read_file", input{"path": "long", "offset": offset}).Text, "[")
		got += page
		_, _ = fmt.Sscanf(note, "Lines %d to %d. The file goes on at offset %d", new(int), new(int), &offset)
	}
	if got != want.String() || pages < 2 {
		t.Errorf("%d pages hold %d bytes of %d", pages, len(got), want.Len())
	}
}

func TestEdit(t *testing.T) {
	p := newProject(t)
	for _, tt := range []struct{ before, old, replacement, after, says string }{
		{"a\nb\nc", "b", "$1\nx", "a\n$1\nx\nc", "Edited f at line 2."},
		{"a\nb\n", "a\n", "", "b\n", "Edited"},
		{"a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n", "Edited"},
		{"a\r\nb", "b", "b\nc", "a\r\nb\r\nc", "Edited"},
		{"a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n", "Edited"},
		{"a\nb\r\nc\n", "b", "x\ny", "a\nx\r\ny\r\nc\n", "Edited"},
		{byteOrderMark + "a\xff\n", "a", "b", byteOrderMark + "b\xff\n", "Edited"},
		{"x\ny\nx\n", "x", "z", "x\ny\nx\n", "[ERROR] f is unchanged. old_string occurs 2 times, at lines 1, 3."},
		{"aaa", "aa", "b", "aaa", "[ERROR] f is unchanged. old_string occurs 2 times"},
		{"a", "a", "a", "a", "[ERROR] old_string and new_string are the same"},
		{"a", "zzz", "b", "a", "[ERROR] f is unchanged. old_string was not found. Nothing in the file"},
	} {
		p.put(t, "f", tt.before)
		expect(t, p.do("edit_file", input{"path": "f", "old_string": tt.old, "new_string": tt.replacement}), tt.says)
		p.holds(t, "f", tt.after)
	}

	p.put(t, "f", "x\r\ny x\r\n")
	exactly(t, p.do("edit_file", input{"path": "f", "old_text": "x", "new_text": "xx", "replace_all": true}), "Edited f at lines 1, 2.")
	p.holds(t, "f", "xx\r\ny xx\r\n")

	p.put(t, "f", "func a() {\n\treturn 1\n}\n\nfunc total() {\n\treturn sum(a, b)\n}\n")
	expect(t, p.do("edit_file", input{"path": "f", "old_string": "func total() {\n    return sum(a,b)", "new_string": ""}),
		"[ERROR]", "line 5:\nfunc total() {\n\treturn sum(a, b)")
}

func TestChangesKeepTheMode(t *testing.T) {
	p := newProject(t)
	file := filepath.Join(p.dir, "main.go")
	must(t, os.Chmod(file, 0o771))
	expect(t, p.do("write_file", input{"path": "main.go", "content": "a"}), "Wrote")
	expect(t, p.do("edit_file", input{"path": "main.go", "old_string": "a", "new_string": "b"}), "Edited")
	info, err := os.Stat(file)
	must(t, err)
	if info.Mode() != 0o771 {
		t.Errorf("the mode is %v", info.Mode())
	}
}

func FuzzSplice(f *testing.F) {
	f.Add("a\r\nb\na\r\r\n", "a", "x\ny")
	f.Fuzz(func(t *testing.T, content, old, replacement string) {
		if old == "" {
			return
		}
		offsets, _ := matches(unixLines(content), old, true)
		got, want := splice(content, offsets, len(old), replacement), strings.ReplaceAll(unixLines(content), old, replacement)
		if strings.ReplaceAll(got, "\r", "") != strings.ReplaceAll(want, "\r", "") {
			t.Errorf("got %q, want %q but for its line ends", got, want)
		}
	})
}

func TestList(t *testing.T) {
	p := newProject(t)
	for _, name := range []string{"sub/deep/b.txt", "sub/build/c.txt", "sub/.env"} {
		p.put(t, name, "")
	}
	exactly(t, p.do("list_directory", input{"path": "sub"}), "a.txt\nbuild/\ndeep/")
	exactly(t, p.do("list_directory", input{"path": "sub", "recursive": true}), "a.txt\ndeep/\ndeep/b.txt")
	expect(t, p.do("list_directory", nil), ".git/", "\nmain.go\n")
	expect(t, p.do("list_directory", input{"path": "main.go"}), "[ERROR]", "is a file")
}

func TestSearch(t *testing.T) {
	p := newProject(t)
	for _, name := range []string{"a.go", "sub/b.go", "sub/c.txt", "build/d.go", "sub/e.log", "secrets/f.go", "sub/.env", "../outside/g", "moved/key"} {
		p.put(t, name, "first\r\nneedle\r\n")
	}
	p.put(t, "binary", "\x00\nneedle\n")
	p.put(t, "secrets/key", "needle\n")
	must(t, exec.Command("git", "-C", p.dir, "add", "moved").Run())
	must(t, os.RemoveAll(filepath.Join(p.dir, "moved")))
	must(t, os.Symlink("secrets", filepath.Join(p.dir, "moved")))

	for _, tt := range []struct{ path, glob, want string }{
		{"", "", "a.go sub/b.go sub/c.txt"},
		{".", "*.go", "a.go sub/b.go"},
		{"sub", "", "sub/b.go sub/c.txt"},
		{"sub", "sub/**/*.{txt,md}", "sub/c.txt"},
		{"a.go", "", "a.go"},
		{"build", "", "build/d.go"},
	} {
		want := strings.ReplaceAll(tt.want, " ", ":2: needle\n") + ":2: needle"
		exactly(t, p.do("search_files", input{"pattern": "^ne+dle$", "path": tt.path, "glob": tt.glob}), want)
	}
	expect(t, p.do("search_files", input{"pattern": "hidden|outside"}), "No matches")
	expect(t, p.do("search_files", input{"pattern": "f("}), "[ERROR]", "RE2")
	expect(t, p.do("search_files", input{"pattern": "f", "glob": "["}), "[ERROR]", "glob")

	p.put(t, "many", strings.Repeat("hay\n", 500))
	expect(t, p.do("search_files", input{"pattern": "hay"}), "many:1: hay", "many:50: hay\n[There are more")
}

func BenchmarkSearch(b *testing.B) {
	p := newProject(b)
	for i := range 20_000 {
		p.put(b, fmt.Sprintf("src/%d/%d.go", i/100, i), strings.Repeat("func name(argument int) error { return nil }\n", 50))
	}
	for b.Loop() {
		if out := p.do("search_files", input{"pattern": `func Missing\(`}); !strings.HasPrefix(out.Text, "No matches") {
			b.Fatal(out.Text)
		}
	}
}
