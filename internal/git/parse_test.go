package git

import (
	"bufio"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestIsLocked(t *testing.T) {
	for stderr, want := range map[string]bool{
		"fatal: Unable to create '/my repo/.git/index.lock': File exists.":                           true,
		"fatal: cannot lock ref 'HEAD': Unable to create 'C:/repo/.git/HEAD.lock': File exists.":     true,
		"fatal: Impossible de créer « /repo/.git/index.lock » : Le fichier existe.":                  true,
		"error: Your local changes to the following files would be overwritten:\n\tCargo.lock":       false,
		"error: Your local changes to the following files would be overwritten:\n\tmy '/b/yarn.lock": false,
		"fatal: CRLF would be replaced by LF in web/yarn.lock":                                       false,
		"error: Entry 'web/uv.lock' not uptodate. Cannot merge.":                                     false,
	} {
		if got := IsLocked(&Error{Stderr: stderr}); got != want {
			t.Errorf("IsLocked(%q) = %t, want %t", stderr, got, want)
		}
	}
}

func TestWithTimeoutAtMost(t *testing.T) {
	for timeout, want := range map[time.Duration]time.Duration{0: time.Minute, time.Second: time.Second, time.Hour: time.Minute} {
		if got := (&Repo{Timeout: timeout}).WithTimeoutAtMost(time.Minute).Timeout; got != want {
			t.Errorf("a timeout of %v became %v, want %v", timeout, got, want)
		}
	}
}

// Any path comes back from each kind of status record as git printed it.
func FuzzParseStatus(f *testing.F) {
	f.Add("a file.txt")
	f.Add("# branch.head x\n? y")
	f.Fuzz(func(t *testing.T, path string) {
		if _, err := parseStatus(path); err != nil && !strings.Contains(err.Error(), "cannot read") {
			t.Errorf("the error does not say what is wrong: %v", err)
		}
		if path == "" || strings.Contains(path, "\x00") {
			return
		}
		status, err := parseStatus(fmt.Sprintf("# branch.head main\x001 .D N... 1 1 0 a a %[1]s\x00u UU N... 1 1 1 1 a b c %[1]s\x00? %[1]s\x00! %[1]s\x00", path))
		want := []Entry{
			{Path: path, Unstaged: true, Missing: true},
			{Path: path, Staged: true, Unstaged: true},
			{Path: path, Unstaged: true, Untracked: true},
		}
		if err != nil || status.Branch != "main" || !slices.Equal(status.Entries, want) || !slices.Equal(status.Ignored, []string{path}) {
			t.Errorf("got %+v, %v", status, err)
		}
	})
}

// The counts do not depend on the names of the files.
func FuzzParseStats(f *testing.F) {
	f.Add("a b c", uint16(3), uint16(4))
	f.Add(": A D", uint16(0), uint16(0))
	f.Fuzz(func(t *testing.T, path string, inserted, removed uint16) {
		parseStats(path)
		if strings.TrimSpace(path) == "" || strings.Contains(path, "\n") { // git quotes a line break
			return
		}
		got := parseStats(fmt.Sprintf(":0 1 a b A\t%[1]s\n:1 1 a b M\t%[1]s\n%[2]d\t%[3]d\t%[1]s\n-\t-\t%[1]s\n", path, inserted, removed))
		if want := (Stats{Inserted: int(inserted), Removed: int(removed), Added: 1, Updated: 1}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

// The sections do not depend on where a pipe cuts the output.
func FuzzSections(f *testing.F) {
	f.Add("\x00a b\n\ndiff\n\x00c d\n\nmore\n", uint8(3))
	f.Fuzz(func(t *testing.T, out string, size uint8) {
		read := func(size int) (texts []string) {
			s := sections{limit: 8}
			for piece := range slices.Chunk([]byte(out), size) {
				_, _ = s.Write(piece)
			}
			for _, section := range s.all {
				texts = append(texts, section.head, string(section.body.kept))
			}
			return texts
		}
		if whole, cut := read(len(out)+1), read(int(size)+1); !slices.Equal(whole, cut) {
			t.Errorf("whole: %q\nin pieces: %q", whole, cut)
		}
	})
}

// Each file of a batch comes back byte for byte.
func FuzzReadBatch(f *testing.F) {
	f.Add("3\n", "")
	f.Fuzz(func(t *testing.T, first, second string) {
		batch := fmt.Sprintf("%d\n%s\n%d\n%s\n", len(first), first, len(second), second)
		var got []string
		err := readBatch(bufio.NewReader(strings.NewReader(batch)), make([]File, 2), func(_ File, content []byte) {
			got = append(got, string(content))
		})
		if err != nil || !slices.Equal(got, []string{first, second}) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
