package secret

import (
	"slices"
	"strings"
)

// InSlotFile is InFile for a file that an agent may have written.
// It skips placeholders, since an agent puts the same ones in .env.example.
// The user's own values come from their checkout, so they count even if they look like placeholders.
func InSlotFile(file string) []string { return slices.DeleteFunc(InFile(file), isPlaceholder) }

// isPlaceholder reports whether a value asks to be replaced, as "your-key-here" does, or only names what it stands for, as "dev-secret-1" does.
func isPlaceholder(value string) bool {
	const (
		asking = "your here change changeme changethis replace replaceme placeholder example dummy todo"
		naming = "a my dev development local test fake sample super jwt api app db sk session secret key token password supersecret"
	)
	words := strings.FieldsFunc(strings.ToLower(value), func(r rune) bool { return !isLetter(r) && !isDigit(r) })
	asks := func(word string) bool {
		return isOneOf(word, asking) || len(word) >= 3 && strings.Trim(word, "x") == ""
	}
	isMadeUp := func(word string) bool {
		letters := strings.TrimRightFunc(word, isDigit)
		return len(word)-len(letters) > 3 || letters != "" && !isOneOf(letters, naming)
	}
	isRandom := func(word string) bool { return len(word) > maxWordLength && strings.Trim(word, "x") != "" }
	if !strings.ContainsFunc(value, isLetter) || slices.ContainsFunc(words, isRandom) {
		return false
	}
	return slices.ContainsFunc(words, asks) || !slices.ContainsFunc(words, isMadeUp)
}
