//go:build unix

package workspace

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func TestUntouched(t *testing.T) {
	for change, want := range map[string]bool{
		"true":                           true,
		"cat a/b/file > /dev/null":       true,
		"touch build/new .git/new":       true,
		"echo more >> a/b/file":          false,
		"echo more >> top":               false,
		"touch new":                      false,
		"touch a/empty/new":              false,
		"rm a/b/file":                    false,
		"rm -r a":                        false,
		"mv a/b a/c":                     false,
		"chmod +x a/b/file":              false,
		"echo new > top; touch -r a top": false,
	} {
		t.Run(change, func(t *testing.T) {
			root := t.TempDir()
			sh := func(script string) {
				cmd := exec.Command("sh", "-c", script)
				if cmd.Dir = root; cmd.Run() != nil {
					t.Fatal("failed:", script)
				}
			}
			now := func() time.Time {
				sh("echo > .git/index")
				info, err := os.Stat(filepath.Join(root, ".git/index"))
				if err != nil {
					t.Fatal(err)
				}
				return info.ModTime()
			}
			sh("mkdir -p .git build a/b a/empty && echo old | tee top a/b/file")
			made := now()
			since := made
			for since.Equal(made) { // the file system's clock moves in ticks
				since = now()
			}
			if sh(change); untouched(root, filepath.Join(root, ".git"), since, map[string]bool{"build": true}) != want {
				t.Errorf("want %v", want)
			}
		})
	}
}
