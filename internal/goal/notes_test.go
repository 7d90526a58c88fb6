package goal

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// TestMain fixes the seed of the property tests. Pass -rapid.seed to try others.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

const testHeader = "# gnhf run: id\n\n## Iteration Log\n"

func notesHolding(t *testing.T, text string) *notes {
	t.Helper()
	n := &notes{path: filepath.Join(t.TempDir(), notesFile)}
	if err := os.WriteFile(n.path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return n
}

// longLog has entries of about 500 bytes, each with a learning of its own and one that all share.
func longLog(steps int) string {
	var log strings.Builder
	for i := 1; i <= steps; i++ {
		log.WriteString(formatEntry(i, "step", []string{strings.Repeat("c", 400)}, []string{"shared", fmt.Sprintf("own %d.", i)}))
	}
	return log.String()
}

func TestDigestOfShortNotesIsTheEntries(t *testing.T) {
	if got := notesHolding(t, testHeader).digest(); got != "" {
		t.Errorf("with no entry: %q", got)
	}
	const want = "### Iteration 1\n\n**Summary:** one\n\n**Changes:**\n- a\n\n### Iteration 2\n\n**Summary:** two"
	if got := notesHolding(t, testHeader+formatEntry(1, "one", []string{"a"}, nil)+formatEntry(2, "two", nil, nil)).digest(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDigestKeepsOlderLearningsOnce(t *testing.T) {
	digest := notesHolding(t, testHeader+longLog(300)).digest()
	older, recent, _ := strings.Cut(digest, entryHeading)
	if !strings.HasSuffix(longLog(300), entryHeading+recent+"\n") {
		t.Errorf("the recent entries are not the log's end:\n%s", recent)
	}
	if strings.Contains(older, "shared") || strings.Contains(older, "ccc") {
		t.Errorf("the older part holds a repeat or a change:\n%s", older)
	}
	for i := 1; i <= 300; i++ {
		if count := strings.Count(digest, fmt.Sprintf("- own %d.", i)); count != 1 {
			t.Errorf("learning %d is there %d times", i, count)
		}
	}
}

func TestDigestDropsTheOldestLearningsFirst(t *testing.T) {
	digest := notesHolding(t, longLog(2000)).digest()
	if strings.Contains(digest, "own 1000.") || !strings.Contains(digest, "own 1600.") {
		t.Errorf("got:\n%s", digest)
	}
}

func TestDigestKeepsTheLearningsOfAnEntryThatIsCut(t *testing.T) {
	digest := notesHolding(t, formatEntry(1, "step", []string{strings.Repeat("c", 2*maxEntry)}, []string{"worth knowing"})).digest()
	if !strings.Contains(digest, "- worth knowing") {
		t.Errorf("got:\n%s", digest)
	}
}

func TestNotesSavedByAnEditor(t *testing.T) {
	log := longLog(40)
	want := notesHolding(t, testHeader+log).digest()
	for name, text := range map[string]string{
		"CRLF":              strings.ReplaceAll(testHeader+log, "\n", "\r\n"),
		"BOM":               "\ufeff" + testHeader + log,
		"BOM and no header": "\ufeff" + strings.TrimSpace(log),
		"no final newline":  strings.TrimSpace(testHeader + log),
	} {
		if got := notesHolding(t, text).digest(); got != want {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestDigestFollowsAnEditDuringTheRun(t *testing.T) {
	n := notesHolding(t, formatEntry(1, "a wrong idea", nil, nil))
	n.digest()
	if err := os.WriteFile(n.path, []byte(formatEntry(1, "corrected", nil, nil)), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := n.add(formatEntry(2, "next", nil, nil)); err != nil {
		t.Fatal(err)
	}
	if got := n.digest(); strings.Contains(got, "wrong") || !strings.Contains(got, "corrected") || !strings.Contains(got, "next") {
		t.Errorf("got:\n%s", got)
	}
}

// checkBounds holds the digest to its limit, and what notes keeps in memory to a few times that.
func checkBounds(t rapid.TB, n *notes, digest string) {
	t.Helper()
	if len(digest) > 16_000 {
		t.Fatalf("the digest has %d bytes", len(digest))
	}
	listed := func(learning string) int { return len("- \n") + len(learning) }
	held := total(n.learned, listed) + total(n.recent, func(e entry) int { return len(e.text) + total(e.learnings, listed) })
	if held > 5*maxNotes {
		t.Fatalf("%d bytes are held", held)
	}
}

func TestNotesProperties(t *testing.T) {
	phrase := rapid.Custom(func(t *rapid.T) string {
		word := rapid.SampledFrom([]string{"", "slow ", "Slow ", "日本", "\n- x", "\r\n", "\n" + entryHeading, "\n" + learningsHeading}).Draw(t, "word")
		return strings.Repeat(word, rapid.SampledFrom([]int{1, 1, 30, 900}).Draw(t, "times")) + rapid.StringN(0, 5, -1).Draw(t, "end")
	})
	rapid.Check(t, func(rt *rapid.T) {
		n, whole := notesHolding(t, testHeader), testHeader
		n.digest()
		for i := range rapid.IntRange(1, 25).Draw(rt, "steps") {
			learnings := rapid.SliceOfN(phrase, 0, 4).Draw(rt, "learnings")
			for j := range rapid.SampledFrom([]int{0, 0, 0, 200}).Draw(rt, "flood") {
				learnings = append(learnings, fmt.Sprintf("%d %0500d", i, j))
			}
			text := formatEntry(i+1, phrase.Draw(rt, "summary"), rapid.SliceOfN(phrase, 0, 2).Draw(rt, "changes"), learnings)
			if err := n.add(text); err != nil {
				rt.Fatal(err)
			}
			whole += text
			checkBounds(rt, n, n.digest())
		}
		if file, err := os.ReadFile(n.path); err != nil || string(file) != whole {
			rt.Fatalf("the file does not hold every entry: %v", err)
		}
		if stepwise, afresh := n.digest(), (&notes{path: n.path}).digest(); stepwise != afresh || !utf8.ValidString(afresh) {
			rt.Fatalf("step by step:\n%q\nread afresh:\n%q", stepwise, afresh)
		}
	})
}

func FuzzNotes(f *testing.F) {
	f.Add(testHeader+longLog(2), uint8(40))
	f.Add("\ufeff### Iteration \r\n**Learnings:**\r\n- \xff\r\n-", uint8(255))
	f.Fuzz(func(t *testing.T, text string, copies uint8) {
		var n notes
		n.read(strings.NewReader(strings.Repeat(text, int(copies)))) // copies take small inputs past the limits
		digest := n.digest()
		checkBounds(t, &n, digest)
		if utf8.ValidString(text) && !utf8.ValidString(digest) {
			t.Errorf("a character was cut in two: %q", digest)
		}
	})
}
