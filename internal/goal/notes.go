package goal

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	"hench/internal/journal"
)

// A prompt carries at most maxNotes bytes of notes, so that it stops growing.
// Up to maxRecent of those bytes are the latest entries, and the rest are earlier learnings.
const (
	maxNotes    = 16_000
	maxRecent   = 10_000
	maxEntry    = 4_000
	maxLearning = 600
)

const (
	entryHeading     = "### Iteration "
	changesHeading   = "**Changes:**\n"
	learningsHeading = "**Learnings:**\n"
	olderHeading     = "Learnings from earlier steps:\n\n"
)

// notes writes notes.md, which keeps every entry, and tracks the part of it that fits in a prompt.
// Its memory use does not grow with the file.
type notes struct {
	path string
	size int64 // the file's size, as it was last read or written

	recent  []entry  // oldest first
	learned []string // the learnings that no recent entry shows, oldest first and with no repeats
}

type entry struct {
	text      string
	learnings []string
}

// formatEntry returns the text of an entry, byte for byte as gnhf writes it.
func formatEntry(number int, summary string, changes, learnings []string) string {
	list := func(heading string, items []string) string {
		if len(items) == 0 {
			return ""
		}
		return heading + "- " + strings.Join(items, "\n- ") + "\n"
	}
	return fmt.Sprintf("\n%s%d\n\n**Summary:** %s\n\n%s\n%s", entryHeading, number, summary, list(changesHeading, changes), list(learningsHeading, learnings))
}

// add appends an entry to the file.
func (n *notes) add(text string) error {
	file, err := journal.OpenLines(n.path, 0)
	if err != nil {
		return fmt.Errorf("add to the run's notes: %w", err)
	}
	_, _ = io.WriteString(file, text) // Close reports a failure
	n.size += int64(len(text))
	n.read(strings.NewReader(text))
	if err := file.Close(); err != nil {
		return fmt.Errorf("add to the run's notes: %w", err)
	}
	return nil
}

// digest returns the notes for a prompt. It reads the file again if someone else has changed it.
func (n *notes) digest() string {
	if info, err := os.Stat(n.path); err == nil && info.Size() != n.size {
		if file, err := os.Open(n.path); err == nil {
			*n = notes{path: n.path, size: info.Size()}
			n.read(file)
			file.Close()
		}
	}

	var recent strings.Builder
	for _, e := range n.recent {
		recent.WriteString("\n" + e.text + "\n")
	}
	room := maxNotes - recent.Len() - len(olderHeading)
	var older []string
	for _, learning := range slices.Backward(n.learned) {
		line := "- " + learning + "\n"
		if len(line) <= room && !slices.ContainsFunc(n.recent, func(e entry) bool { return slices.Contains(e.learnings, learning) }) {
			older, room = append(older, line), room-len(line)
		}
	}
	if len(older) == 0 {
		return strings.TrimSpace(recent.String())
	}
	slices.Reverse(older)
	return strings.TrimSpace(olderHeading + strings.Join(older, "") + recent.String())
}

// lackAny reports whether some learning is missing from the file, ignoring case, spacing and punctuation.
// A learning that is only reworded counts as missing.
func (n *notes) lackAny(learnings []string) bool {
	text, _ := os.ReadFile(n.path) // a missing file holds no learning
	known := plainWords(string(text))
	return slices.ContainsFunc(learnings, func(learning string) bool {
		words := plainWords(learning)
		return strings.TrimSpace(words) != "" && !strings.Contains(known, words)
	})
}

// plainWords returns a text's words in lower case, with a space on both sides of each.
func plainWords(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return " " + strings.Join(words, " ") + " "
}

// read adds the entries in a text. It skips the header before the first entry.
func (n *notes) read(from io.Reader) {
	var current *entry
	inLearnings := false
	lines := bufio.NewReader(from)
	for more := true; more; {
		line, err := lines.ReadString('\n')
		more = err == nil
		line = strings.TrimPrefix(strings.TrimRight(line, "\r\n"), "\ufeff")
		if strings.HasPrefix(line, entryHeading) {
			n.push(current)
			current, inLearnings = &entry{}, false
		}
		if current == nil {
			continue
		}
		if len(current.text) <= maxEntry {
			current.text += line + "\n"
		}
		if learning, isItem := strings.CutPrefix(line, "- "); isItem && inLearnings {
			learning = clip(strings.TrimSpace(learning), maxLearning)
			if len(current.text) <= maxEntry {
				current.learnings = append(current.learnings, learning)
			} else {
				n.learn(learning) // the prompt cuts the entry before this learning
			}
		}
		inLearnings = inLearnings || line+"\n" == learningsHeading
	}
	n.push(current)
}

// push adds an entry as the latest. Of the older entries that no longer fit, it keeps only the learnings.
func (n *notes) push(e *entry) {
	if e == nil {
		return
	}
	e.text = clip(strings.TrimSpace(e.text), maxEntry)
	n.recent = append(n.recent, *e)
	for total(n.recent, func(e entry) int { return len(e.text) + 2 }) > maxRecent {
		for _, learning := range n.recent[0].learnings {
			n.learn(learning)
		}
		n.recent = n.recent[1:]
	}
}

// learn adds a learning as the latest, and forgets the oldest ones that no prompt would have room for.
func (n *notes) learn(learning string) {
	n.learned = slices.DeleteFunc(n.learned, func(known string) bool { return strings.EqualFold(known, learning) })
	n.learned = append(n.learned, learning)
	for excess := total(n.learned, func(l string) int { return len(l) + 3 }) - maxNotes; excess > 0; n.learned = n.learned[1:] {
		excess -= len(n.learned[0]) + 3
	}
}

func total[T any](items []T, size func(T) int) int {
	sum := 0
	for _, item := range items {
		sum += size(item)
	}
	return sum
}

func clip(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + " […]"
}
