package rank

import "strings"

// syntax describes a language just enough to tell its code from its comments and strings.
type syntax struct {
	lineComment   string
	blockComments bool
	longQuotes    []string // the quotes of strings that may span lines
	rawBackticks  bool     // a backslash escapes nothing between backticks
	// bareMethods says that a function may be declared with no keyword.
	bareMethods bool
}

func syntaxOf(extension string) syntax {
	switch extension {
	case ".go":
		return syntax{lineComment: "//", blockComments: true, longQuotes: []string{"`"}, rawBackticks: true}
	case ".rs":
		return syntax{lineComment: "//", blockComments: true, longQuotes: []string{`"`}}
	case ".py", ".pyi", ".pyx", ".rb", ".ex", ".exs", ".cr", ".jl", ".pl", ".pm", ".nim", ".gd":
		return syntax{lineComment: "#", longQuotes: []string{`"""`, "'''"}}
	case ".sh", ".bash", ".zsh":
		return syntax{lineComment: "#", bareMethods: true}
	case ".lua", ".hs", ".elm", ".sql":
		return syntax{lineComment: "--"}
	case ".css", ".scss", ".less":
		return syntax{lineComment: "//", blockComments: true}
	default:
		return syntax{lineComment: "//", blockComments: true, longQuotes: []string{`"""`, "`"}, bareMethods: true}
	}
}

// codeScanner reads a file's lines in order.
type codeScanner struct {
	syntax
	closer string // what will close the comment or string that is open
}

// code returns a line without its indentation and its trailing comment.
// It returns "" for a line that begins inside a comment or a string.
func (s *codeScanner) code(line string) string {
	line = strings.TrimSpace(line)
	beginsInside := s.closer != "" || s.blockComments && strings.HasPrefix(line, "/*")
	end := 0
	for end < len(line) && (s.closer != "" || !strings.HasPrefix(line[end:], s.lineComment)) {
		end += s.step(line[end:])
	}
	if beginsInside {
		return ""
	}
	return strings.TrimSpace(line[:min(end, len(line))])
}

// step consumes the start of the rest of a line, and returns how many bytes it consumed.
func (s *codeScanner) step(rest string) int {
	escapes := s.closer != "*/" && (s.closer != "`" || !s.rawBackticks)
	switch c := rest[0]; {
	case c == '\\' && escapes:
		return 2
	case s.closer != "":
		if n := len(s.closer); strings.HasPrefix(rest, s.closer) {
			s.closer = ""
			return n
		}
	case c == '/' && s.blockComments && strings.HasPrefix(rest, "/*"):
		s.closer = "*/"
		return 2
	case c == '/' && s.bareMethods: // perhaps a regular expression, which may hold any quote
		return quotedLength(rest)
	case c == '"' || c == '\'' || c == '`':
		for _, quote := range s.longQuotes {
			if strings.HasPrefix(rest, quote) {
				s.closer = quote
				return len(quote)
			}
		}
		return quotedLength(rest)
	}
	return 1
}

// quotedLength returns the length of the quoted string that starts a text, or 1 if it is not closed on this line.
func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return i + 1
		}
	}
	return 1
}
