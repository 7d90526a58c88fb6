package shell

import (
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func TestJoinKeepsEachWordText(t *testing.T) {
	for word, want := range map[string]string{
		"docs/TODO.md": `echo docs/TODO.md`,
		"":             `echo ''`,
		"my tasks.md":  `echo 'my tasks.md'`,
		"it's":         `echo "it's"`,
		"a\nb":         `echo $'a\nb'`,
		"$(date)\x00":  `echo '$(date)'`,
	} {
		if got := Join("echo", word); got != want {
			t.Errorf("Join(echo, %q) = %s, want %s", word, got, want)
		}
	}
}

// FuzzJoin checks that a shell reads back the words that were joined.
func FuzzJoin(f *testing.F) {
	f.Add("it's $(date) ~ *", "a\nb\xff")
	f.Fuzz(func(t *testing.T, first, second string) {
		want := []string{"echo", strings.ReplaceAll(first, "\x00", ""), strings.ReplaceAll(second, "\x00", "")}
		command := Join("echo", first, second)
		var words []*syntax.Word
		for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(command)) {
			if err != nil {
				t.Fatalf("%s: %v", command, err)
			}
			words = append(words, word)
		}
		if got, err := expand.Fields(nil, words...); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%s reads as %q (%v), want %q", command, got, err, want)
		}
	})
}
