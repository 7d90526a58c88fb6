package shell

import "testing"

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
