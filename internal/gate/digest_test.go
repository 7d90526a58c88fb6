package gate_test

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"hench/internal/gate"
)

// sample is a tool's output, and the lines of it that a digest must keep.
type sample struct {
	name, output string
	wanted       []string
}

func samples(t testing.TB) []sample {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/failures.txtar")
	if err != nil {
		t.Fatal(err)
	}
	var all []sample
	for _, file := range archive.Files {
		s := sample{name: file.Name}
		for text := range strings.Lines(string(file.Data)) {
			text, wanted := strings.CutPrefix(text, "!")
			s.output += text
			if wanted {
				s.wanted = append(s.wanted, strings.TrimSuffix(text, "\n"))
			}
		}
		all = append(all, s)
	}
	return all
}

func digestOf(chunks ...string) string {
	var d gate.Digest
	for _, chunk := range chunks {
		_, _ = io.WriteString(&d, chunk)
	}
	return d.String()
}

func numbered(format string, n int) string {
	var out strings.Builder
	for i := range n {
		fmt.Fprintf(&out, format, i)
	}
	return out.String()
}

func wantLines(t *testing.T, digest string, wanted ...string) {
	t.Helper()
	for _, text := range wanted {
		if !strings.Contains(digest, text) {
			t.Fatalf("the digest lacks %q:\n%s", text, digest)
		}
	}
}

func TestCauseSurvivesNoise(t *testing.T) {
	noises := map[string]string{
		"plain":      numbered("worker %d is polling the queue\n", 2000),
		"errors":     numbered("ERROR request %x failed: connection refused\n", 2000),
		"assertions": numbered("retry %d: expected a reply, got none\n"+strings.Repeat("padding ", 20)+"\n", 1000),
		"tracebacks": numbered("Traceback (most recent call last):\n  File \"db.py\", line %d\nOSError: refused\n", 1000),
		"passes":     numbered("--- PASS: TestFailure%d (0.00s)\n", 2000),
		"one line":   strings.Repeat(".", 100_000) + "\n",
	}
	for _, s := range samples(t) {
		for name, noise := range noises {
			t.Run(s.name+"/"+name, func(t *testing.T) {
				wantLines(t, digestOf(noise, s.output, noise, "the end"), append(s.wanted, "the end")...)
			})
		}
	}
}

func TestCauseComesFirst(t *testing.T) {
	noise := numbered("error: retry %d\n", 2000)
	digest := digestOf(noise, "--- FAIL: TestA (0.00s)\n    a_test.go:3: wrong\n", noise)
	if want := "[First failures]\n--- FAIL: TestA (0.00s)\n    a_test.go:3: wrong\n"; !strings.HasPrefix(digest, want) {
		t.Errorf("the digest starts otherwise:\n%s", digest)
	}
}

func TestAssertionSurvivesItsOwnTestsLog(t *testing.T) {
	digest := digestOf("--- FAIL: TestA (0.00s)\n", numbered("    a_test.go:3: step %d\n", 5000), "    a_test.go:9: wrong\n", numbered("noise %d\n", 100))
	wantLines(t, digest, "--- FAIL: TestA", "a_test.go:9: wrong")
}

func TestManyFailuresAreCounted(t *testing.T) {
	digest := digestOf(numbered("--- FAIL: Test%[1]d (0.00s)\n    a_test.go:3: wrong %[1]d\n", 1000), "FAIL\tshop\t1s\n")
	wantLines(t, digest, "wrong 0", "--- FAIL: Test40 ", " more\n", "FAIL\tshop")
}

func TestShortOutputIsKeptWholeAndClean(t *testing.T) {
	long := strings.Repeat("x", 3000)
	for input, want := range map[string]string{
		"":                                 "",
		"one\n\n  two\n":                   "one\n\n  two",
		long:                               long,
		"\x1b[31mred\x1b[0m\r\nnext\r\n":   "red\nnext",
		"10%\r50%\r\x1b[2Kdone\r\x1b[0m\n": "done",
		"\x1b]8;;file:///a\x07link\x1b]8;;\x07 é✓": "link é✓",
		"a\xff\xfeb\x00\x07c":                      "a\ufffdbc",
	} {
		if got := digestOf(input); got != want {
			t.Errorf("%q gave %q, want %q", input, got, want)
		}
	}
}

func TestMemoryIsBounded(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	var d gate.Digest
	endless := []byte(numbered("=== RUN   Test%[1]d\n    log %[1]d\nFAIL %[1]d\n", 50_000))
	megabyte := bytes.Repeat([]byte("x"), 1<<20)
	before := heap()
	_, _ = d.Write(endless)
	for range 100 {
		_, _ = d.Write(megabyte)
	}
	if grown := heap() - before; grown > 1<<20 {
		t.Errorf("the digest holds %d bytes", grown)
	}
	runtime.KeepAlive([][]byte{endless, megabyte})
	_, _ = io.WriteString(&d, "FAIL: glued on\n")
	wantLines(t, d.String(), "FAIL: glued on")
}

// checkDigest holds for any output and any size of chunk.
func checkDigest(t rapid.TB, output []byte, chunkSize int) {
	t.Helper()
	want := digestOf(string(output))
	if len(want) > 8000 || !utf8.ValidString(want) || strings.ContainsAny(want, "\x1b\r\x00") {
		t.Fatalf("not a clean digest (%d bytes): %q", len(want), want)
	}
	var d gate.Digest
	for i, chunk := range slices.Collect(slices.Chunk(output, chunkSize)) {
		_, _ = d.Write(chunk)
		if i%997 == 3 {
			_ = d.String() // looking must change nothing
		}
	}
	if got := d.String(); got != want {
		t.Fatalf("in chunks of %d:\n%s\nwhole:\n%s", chunkSize, got, want)
	}
}

func TestDigestIsBoundedAndBlindToChunks(t *testing.T) {
	pieces := []string{"\n", "\r", "\x1b[31m", "\x1b]", "\xe2\x9c", "é", " ", strings.Repeat("✓long", 100)}
	for _, s := range samples(t) {
		pieces = slices.AppendSeq(pieces, strings.Lines(s.output))
	}
	stretch := rapid.Custom(func(t *rapid.T) string {
		piece := rapid.OneOf(rapid.SampledFrom(pieces), rapid.String()).Draw(t, "piece")
		return strings.Repeat(piece, rapid.SampledFrom([]int{1, 1, 1, 3, 60}).Draw(t, "times"))
	})
	outputs := rapid.SliceOfN(stretch, 40, 150)
	for seed := range 100 {
		checkDigest(t, []byte(strings.Join(outputs.Example(seed), "")), 1+seed*seed)
	}
}

func FuzzDigest(f *testing.F) {
	for _, s := range samples(f) {
		f.Add([]byte(s.output), uint8(30), uint16(7))
	}
	f.Fuzz(func(t *testing.T, output []byte, times uint8, chunkSize uint16) {
		checkDigest(t, bytes.Repeat(output, 1+int(times%64)), 1+int(chunkSize))
	})
}

func BenchmarkDigest(b *testing.B) {
	for name, format := range map[string]string{
		"log":     "12:00:01 INFO worker %d is polling the queue for the next job to run\n",
		"errors":  "12:00:01 ERROR request %d failed: connection refused by the other side\n",
		"go test": "=== RUN   TestCase%[1]d\n--- PASS: TestCase%[1]d (0.00s)\n",
		"colour":  "\x1b[32m✓\x1b[0m adds the item number %d to the cart \x1b[2m(1 ms)\x1b[0m\n",
	} {
		output := []byte(numbered(format, 10_000))
		b.Run(name, func(b *testing.B) {
			var d gate.Digest
			b.SetBytes(int64(len(output)))
			for b.Loop() {
				_, _ = d.Write(output)
			}
		})
	}
}
