package git

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestWatchNamesWhatChangedInTheIndex(t *testing.T) {
	r, err := InitScratch(t.Context(), t.TempDir(), "Test", "test@example.com")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(err)
	write := func(text string, names ...string) {
		for _, name := range names {
			must(os.WriteFile(filepath.Join(r.Root, name), []byte(text), 0o666))
		}
	}
	write("old", "edited", "gone", "kept")
	must(r.CommitAll(t.Context(), "Start"))
	w := r.NewWatch()
	write("newer", "added", "edited", "intended")
	must(r.run(t.Context(), "add", "added", "edited"))
	must(r.run(t.Context(), "add", "--intent-to-add", "intended"))
	must(r.run(t.Context(), "rm", "gone"))
	if got, ok := w.Changed(); !ok || !slices.Equal(got, []string{"added", "edited", "gone", "intended"}) {
		t.Errorf("got %q, %v", got, ok)
	}
	if got, ok := w.Changed(); !ok || got != nil {
		t.Errorf("with no change, got %q, %v", got, ok)
	}
	must(r.Exclude("kept"))
	if _, ok := w.Changed(); ok {
		t.Error("a new ignore rule went unseen")
	}
}

func FuzzIndexEntries(f *testing.F) {
	entry := append(make([]byte, 61), 1, 'a', 0)
	f.Add(slices.Concat([]byte("DIRC\x00\x00\x00\x02\x00\x00\x00\x01"), entry, []byte("TREE\x00\x00\x00\x00"), make([]byte, sha1Size)))
	f.Fuzz(func(t *testing.T, index []byte) {
		if paths, _ := diffIndexes(index, index); paths != nil {
			t.Errorf("an index differs from itself at %q", paths)
		}
		if _, ok := diffIndexes(nil, index); ok {
			t.Error("a missing index was taken as read")
		}
	})
}
