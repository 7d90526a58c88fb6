//go:build unix

package sandbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// newHome leaves nothing in the environment but an empty home folder and a PATH with the given programs.
func newHome(t *testing.T, programs ...string) string {
	t.Helper()
	home, bin := tempDir(t), tempDir(t)
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		t.Setenv(name, "")
	}
	t.Setenv("HOME", home)
	t.Setenv("PATH", bin)
	for _, program := range programs {
		write(t, filepath.Join(bin, program), "")
	}
	return home
}

func tempDir(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(text), 0o777))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
