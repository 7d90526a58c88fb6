package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

func TestWriteAllStopsAtTheFirstFailure(t *testing.T) {
	dir := t.TempDir()
	const bad = batchSize + 2
	var files []File
	for i := range bad + 3 {
		name := strconv.Itoa(i)
		files = append(files, File{filepath.Join(dir, "new", name), []byte(name), 0o666})
	}
	files[bad].Path = filepath.Join(files[0].Path, "under a file")

	if written, err := WriteAll(files); written != bad || err == nil {
		t.Fatalf("wrote %d files, with error %v; want %d and an error", written, err, bad)
	}
	for _, f := range files[:bad] {
		if data, err := os.ReadFile(f.Path); string(data) != string(f.Data) {
			t.Errorf("%s holds %q: %v", f.Path, data, err)
		}
	}
	if left, err := os.ReadDir(filepath.Join(dir, "new")); len(left) != bad {
		t.Errorf("the folder holds %d files, want %d: %v", len(left), bad, err)
	}
}

func TestWriteAllKeepsOrderAndMode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := Write(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	before, errBefore := os.Stat(path)
	_, errWrite := WriteAll([]File{{path, make([]byte, 1<<20), 0o666}, {path, []byte("last"), 0o666}})
	after, errAfter := os.Stat(path)
	if err := errors.Join(errBefore, errWrite, errAfter); err != nil {
		t.Fatal(err)
	}
	if after.Size() != int64(len("last")) || after.Mode() != before.Mode() {
		t.Errorf("got %d bytes with mode %v, want the last text with mode %v", after.Size(), after.Mode(), before.Mode())
	}
}
