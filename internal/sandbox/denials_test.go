//go:build unix

package sandbox_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hench/internal/sandbox"
)

// messages gives the folder that each should be blamed on. The home folder is ~.
func messages() map[string]string {
	return map[string]string{
		"sh: 1: cannot create ~/out/x: Permission denied":                                       "~/out",
		"bash: line 1: ~/two words/x: Permission denied":                                        "~/two words",
		"touch: cannot touch ‘~/two words/x’: Permission denied":                                "~/two words",
		"cp: cannot create regular file '~/out/x': Permission denied":                           "~/out",
		"mv: cannot move '~/out/file' to '~/work/x': Permission denied":                         "~/out",
		"fatal: Unable to create '~/out/index.lock': Permission denied":                         "~/out",
		"go: cache at ~/a/b: mkdir ~/out/x: permission denied":                                  "~/out",
		"Error: EACCES: permission denied, open '~/out/x'":                                      "~/out",
		"Error: EACCES: permission denied, copyfile '~/.profile' -> '~/out/x'":                  "~/out",
		"failed to create directory `~/out/x`\n\nCaused by:\n  Permission denied (os error 13)": "~/out",
		`error: Keine Berechtigung (os error 13) at path "~/out/x"`:                             "~/out",
		"PermissionError: [Errno 13] Permission denied: '~/out/x'":                              "~/out",
		"touch: cannot touch '~/work/link/x': Permission denied":                                "~/out",

		// The home folder is named only when nothing less would do.
		"mkdir: cannot create directory '~/.tool': Permission denied":                     "~/.tool",
		"    mkdir(name, mode)\nPermissionError: [Errno 13] Permission denied: '~/.tool'": "~/.tool",
		"sh: 1: cannot create ~/.profile: Permission denied":                              "~/.profile",
		"sh: 1: cannot create ~/new: Permission denied":                                   "~",
		"error: could not lock config file ~/.profile: Permission denied":                 "~",

		"touch: cannot touch '~/work/x': Permission denied":               "",
		"touch: cannot touch 'x': Permission denied":                      "",
		"sh: 1: ~/out/file: Permission denied":                            "",
		"fork/exec ~/out/file: permission denied":                         "",
		"see ~/out/file\ngit@example.com: Permission denied (publickey).": "",
	}
}

func TestDenialsAreToldFromMessages(t *testing.T) {
	home := newHome(t)
	for _, name := range []string{"out/file", "two words/file", "work/file", ".profile"} {
		write(t, filepath.Join(home, name), "")
	}
	must(t, os.Symlink(home+"/out", home+"/work/link"))
	noise := strings.Repeat("ok "+home+"/other/x\n", 100)

	for message, want := range messages() {
		plain := strings.ReplaceAll(message, "~", home)
		escaped, err := json.Marshal(struct{ Before, Output, After string }{home + "/other/x", plain, home + "/other/x"})
		must(t, err)
		for _, text := range []string{plain, string(escaped), noise + plain + "\n" + noise} {
			for _, size := range []int{1, 1000, len(text)} {
				var denials sandbox.Denials
				for piece := range slices.Chunk([]byte(text), size) {
					_, _ = denials.Write(piece)
				}
				got := strings.Join(denials.Paths([]string{home + "/work"}), ",")
				if got = strings.ReplaceAll(got, home, "~"); got != want {
					t.Errorf("%.200q in pieces of %d: got %q, want %q", text, size, got, want)
				}
			}
		}
	}
}

func TestAFolderIsReportedOnceAndCoversThoseBelow(t *testing.T) {
	home := newHome(t)
	var denials sandbox.Denials
	for _, name := range []string{"b/deep/x", "b/x", "a/x", "b/y", "b-2/x"} {
		fmt.Fprintf(&denials, "open %s/%s: permission denied\n", home, name)
	}
	const want = `"sandbox": {"allowWrite": ["~/a", "~/b", "~/b-2", "/a \"b\""]}`
	if got := sandbox.AllowLine(append(denials.Paths(nil), `/a "b"`)); got != want {
		t.Errorf("got %s", got)
	}
}

func TestWhatTheUserCannotWriteIsLeftOut(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root can write anywhere")
	}
	var denials sandbox.Denials
	fmt.Fprintln(&denials, "mkdir /usr/tool/x: permission denied")
	if got := denials.Paths(nil); got != nil {
		t.Errorf("got %q", got)
	}
}

func FuzzDenials(f *testing.F) {
	for message := range messages() {
		f.Add(strings.ReplaceAll(message, "~", "/tmp"))
	}
	f.Fuzz(func(t *testing.T, text string) {
		var denials sandbox.Denials
		_, _ = io.WriteString(&denials, text)
		paths := denials.Paths(nil)
		if slices.ContainsFunc(paths, func(path string) bool { return !filepath.IsAbs(path) }) {
			t.Errorf("got %q", paths)
		}
		if line := sandbox.AllowLine(paths); !json.Valid([]byte("{" + line + "}")) {
			t.Errorf("got %s", line)
		}
	})
}

func BenchmarkDenialsOnOrdinaryOutput(b *testing.B) {
	output := []byte(strings.Repeat("=== RUN   TestSomething/more\n    some_test.go:12: open /src/main.go [ok]\n", 1000))
	b.SetBytes(int64(len(output)))
	var denials sandbox.Denials
	for b.Loop() {
		_, _ = denials.Write(output)
	}
}
