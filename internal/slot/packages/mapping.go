package packages

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// mapping replaces a folder with another wherever a text names it.
type mapping struct {
	from []string // the folder's spellings
	to   string
}

// names reports whether text names the folder or a path in it.
func (m mapping) names(text string) bool {
	start, _ := m.next(text, 0)
	return start >= 0
}

func (m mapping) apply(text string) string {
	return m.applyIf(text, func(string) bool { return true })
}

// applyIf replaces the mentions that keep accepts. It is given the rest of the path, such as "/src".
func (m mapping) applyIf(text string, keep func(rest string) bool) string {
	var out strings.Builder
	for at := 0; ; {
		start, end := m.next(text, at)
		if start < 0 {
			return out.String() + text[at:]
		}
		rest := text[end:]
		if stop := strings.IndexAny(rest, ":;,?=\"' \t\n"); stop >= 0 {
			rest = rest[:stop]
		}
		alreadyMoved := len(m.to) > end-start && strings.HasPrefix(text[start:], m.to) // the new folder may lie in the old
		if !alreadyMoved && keep(rest) {
			out.WriteString(text[at:start] + m.to)
		} else {
			out.WriteString(text[at:end])
		}
		at = end
	}
}

// next finds the first mention at or after an offset. Its start is negative if there is none.
func (m mapping) next(text string, offset int) (start, end int) {
	start = -1
	for _, folder := range m.from {
		at := indexPath(text, folder, offset)
		if at >= 0 && (start < 0 || at < start) {
			start = at
			end = at + len(folder)
		}
	}
	return start, end
}

// indexPath finds folder as a whole path, so that /app matches in neither /app2 nor /src/app.
func indexPath(text, folder string, offset int) int {
	for {
		found := strings.Index(text[offset:], folder)
		if found < 0 {
			return -1
		}
		at := offset + found
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at+len(folder):])
		followsOption := at >= 2 && text[at-2] == '-' && unicode.IsUpper(before) // as in -I/app/include
		if (!inName(before) || followsOption) && !inName(after) {
			return at
		}
		offset = at + 1
	}
}

func inName(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-+~@", r)
}
