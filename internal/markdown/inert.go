package markdown

import (
	"regexp"
	"strings"
	"sync"
)

// joiner is invisible, and keeps a forge from reading the characters around it
// as one word.
const joiner = "\u2060"

// mentionOrReference matches the start of a mention or an issue reference, and the
// character that follows.
var mentionOrReference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)((?:^|[^a-z0-9])@)([a-z0-9_])|((?:[#!]|\bgh-|/issues/|/pulls?/))([0-9])`)
})

// Inert returns text that looks the same, but mentions nobody and refers to no issue, and so closes none.
func Inert(text string) string {
	// Matches cannot overlap, and one may use up the character that starts the
	// next. A second pass finds those.
	for range 2 {
		text = mentionOrReference().ReplaceAllString(text, "${1}${3}"+joiner+"${2}${4}")
	}
	return text
}

// Text turns any text into one inert line of Markdown. Spans of code are kept,
// and all other markup is escaped.
func Text(text string) string {
	parts := strings.Split(Inert(Line(text)), "`")
	var line strings.Builder
	for i, part := range parts {
		isCode := i%2 == 1 && i < len(parts)-1
		switch {
		case isCode && strings.TrimSpace(part) != "" && (i == 1 || parts[i-1] != ""):
			line.WriteString("`" + part + "`")
		case isCode:
			line.WriteString("\\`" + escape(part) + "\\`")
		case i%2 == 1:
			line.WriteString("\\`" + escape(part))
		default:
			line.WriteString(escape(part))
		}
	}
	return listStart().ReplaceAllString(line.String(), `${1}\${2}`)
}

var (
	markup    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\\*_\[\]<>&|~$]`) })
	listStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d*)([-+#=.)/])`) })
)

func escape(text string) string { return markup().ReplaceAllString(text, `\$0`) }

// Block makes any text an inert block of code.
func Block(text string) string {
	text = Inert(dropInvisible(text))
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	return fence + "\n" + strings.Trim(text, "\n") + "\n" + fence
}
