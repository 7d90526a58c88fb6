package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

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
