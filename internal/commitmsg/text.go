package commitmsg

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// OneLine turns control characters and runs of white space into single spaces.
func OneLine(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}), " ")
}

// CutAtWord shortens text to at most limit characters, at a space where there is one in its second half.
func CutAtWord(text string, limit int) string {
	runes := []rune(text)
	if len(runes) <= limit {
		return text
	}
	end := limit - 1
	for i := end; i > limit/2; i-- {
		if runes[i] == ' ' {
			end = i
			break
		}
	}
	return strings.TrimRight(string(runes[:end]), " ,;:") + "…"
}

var (
	// clause ends at a full stop, a semicolon or the text's end.
	clause = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\S.*?(?:[.;!](?:\s+|$)|$)`) })
	unrun  = sync.OnceValue(func() *regexp.Regexp {
		const checks = `(?:tests?|suites?|checks?|gate|lint\w*|build|benchmarks?)`
		return regexp.MustCompile(`(?i)^(?:Note: )?(?:Not run:|(?:I |We )?(?:(?:did|have|could)(?: not|n['’]t)|was(?: not|n['’]t) able to) (?:re-?)?run\b|` +
			`(?:I |We )?(?:only ran|ran only)\b|(?:I|We) ran\b.*\bnot\b|.*\b` + checks + ` (?:was |were )?not run\W*$)`)
	})
)

// WithoutUnrunNotes removes from a summary the agent's notes on checks that it did not run. They are out of date once the gate has run.
func WithoutUnrunNotes(summary string) string {
	kept := strings.TrimSpace(clause().ReplaceAllStringFunc(summary, func(text string) string {
		if unrun().MatchString(text) {
			return ""
		}
		return text
	}))
	if rest, isCut := strings.CutSuffix(kept, ";"); isCut {
		return rest + "."
	}
	return kept
}
