package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// ranking times `hench context` with no cache and with one, in a repo with varied text and a history.
type ranking struct {
	files, commits       int
	maxColdMS, maxWarmMS float64
}

const (
	rankingAnswer = "internal/billing/coupon.go"
	rankingText   = "package billing\n\n// redeemCoupon applies a coupon that has not expired.\nfunc redeemCoupon() {}\n"
)

func (s ranking) measure(ctx context.Context, l *lab) ([]row, error) {
	prose := newProse()
	origin, err := s.newOrigin(ctx, l, prose)
	if err != nil {
		return nil, err
	}
	defer l.discard(origin)
	dir, err := l.freshCopy(ctx, origin, "context")
	if err != nil {
		return nil, err
	}
	defer l.discard(dir)

	// The common words are what takes time.
	args := []string{"context", "Reject an expired coupon\n" + prose.words(40)}
	check := func(out string) error { return contains(rankingAnswer)(strings.SplitN(out, "\n", 2)[0]) }
	var times []time.Duration
	for range l.rounds {
		if err := os.RemoveAll(filepath.Join(dir, ".git", "hench")); err != nil {
			return nil, err
		}
		out, took, err := l.run(ctx, dir, command{args: append([]string{"hench"}, args...)})
		if err == nil {
			err = check(out)
		}
		if err != nil {
			return nil, err
		}
		times = append(times, took)
	}
	name := fmt.Sprintf("`hench context` in %d files", s.files)
	cold := row{
		name: name + ", cold", value: milliseconds(median(times)), limit: s.maxColdMS, unit: ms,
		note: fmt.Sprintf("%d MB of text", prose.written/1e6),
	}
	warm, err := l.latency(ctx, dir, s.maxWarmMS, check, args...)
	warm.name = name + ", warm"
	return []row{cold, warm}, err
}

// newOrigin makes the repo through fast-import, since a process for each commit would take far longer.
func (s ranking) newOrigin(ctx context.Context, l *lab, prose *prose) (string, error) {
	var stream strings.Builder
	commit := func(message string) {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter Bench <bench@example.com> 1700000000 +0000\ndata %d\n%s\n", len(message), message)
	}
	put := func(path, text string) {
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", path, len(text), text)
	}
	commit("Start the project")
	put(".gitignore", gitignore)
	put(rankingAnswer, rankingText)
	var paths []string
	for len(paths) < s.files {
		folder := strings.ReplaceAll(prose.words(2+prose.rng.IntN(4)), " ", "/")
		for range min(1+prose.rng.IntN(19), s.files-len(paths)) {
			paths = append(paths, fmt.Sprintf("%s/%s_%d.go", folder, prose.word(), len(paths)))
			put(paths[len(paths)-1], prose.source())
		}
	}
	for range s.commits {
		commit(prose.words(8) + "\n\n" + prose.words(40))
		put(paths[prose.rng.IntN(len(paths))], prose.source())
	}

	dir, err := os.MkdirTemp(l.root, "origin-")
	if err != nil {
		return "", err
	}
	if err := l.runAll(ctx, dir, []string{"git", "init", "-q"}); err != nil {
		return "", err
	}
	cmd := l.prepare(ctx, dir, command{args: []string{"git", "-c", "core.compression=1", "fast-import", "--quiet", "--depth=0"}})
	cmd.Stdin = strings.NewReader(stream.String())
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("import the repo: %w\n%s", err, out)
	}
	return dir, nil
}

// prose makes text with the statistics of source code: a few words everywhere and most of them rare,
// names that a file repeats, and sizes from a few lines to thousands. It is the same every time.
type prose struct {
	rng     *rand.Rand
	zipf    *rand.Zipf
	written int // bytes of source
}

func newProse() *prose {
	rng := rand.New(rand.NewPCG(3, 4))
	return &prose{rng: rng, zipf: rand.NewZipf(rng, 1.2, 8, 100_000)}
}

func (p *prose) word() string {
	const consonants, vowels = "bcdfghklmnprstvz", "aiou"
	var word []byte
	for n := p.zipf.Uint64() + 64; n > 0; n /= 64 {
		word = append(word, consonants[n%16], vowels[n/16%4])
	}
	return string(word)
}

func (p *prose) words(n int) string {
	words := make([]string, n)
	for i := range words {
		words[i] = p.word()
	}
	return strings.Join(words, " ")
}

func (p *prose) source() string {
	functions := 1 + int(math.Exp(2.7+p.rng.NormFloat64()))
	names := make([]string, 3+functions)
	for i := range names {
		second := p.word()
		names[i] = p.word() + strings.ToUpper(second[:1]) + second[1:]
	}
	name := func() string { return names[p.rng.IntN(len(names))] }
	var text strings.Builder
	for range functions {
		fmt.Fprintf(&text, "// %s.\nfunc %s(%s string) error {\n\tif err := %s.%s(%[3]s, %[6]d); err != nil {\n\t\treturn fmt.Errorf(\"%s: %%w\", err)\n\t}\n\treturn %s(%[3]s)\n}\n\n",
			p.words(8), name(), name(), p.word(), name(), p.rng.IntN(100), p.words(3), name())
	}
	p.written += text.Len()
	return text.String()
}
