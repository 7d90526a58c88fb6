package gate

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// calls lists the simple commands of a command line, in the order of its text. One that does not parse has none.
func calls(command string) []*syntax.CallExpr {
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	var found []*syntax.CallExpr
	for node := range syntax.Preorder(script) {
		if call, ok := node.(*syntax.CallExpr); ok {
			found = append(found, call)
		}
	}
	return found
}

// word is a shell word as it was written, and without its quotes.
type word struct{ source, value string }

// fixedWords returns the words up to the first whose value depends on an expansion.
func fixedWords(command string, args []*syntax.Word) []word {
	var words []word
	for _, arg := range args {
		value, fixed := unquote(arg.Parts)
		if !fixed {
			break
		}
		words = append(words, word{source: command[arg.Pos().Offset():arg.End().Offset()], value: value})
	}
	return words
}

func unquote(parts []syntax.WordPart) (value string, fixed bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			value += part.Value
		case *syntax.SglQuoted:
			value += part.Value
		case *syntax.DblQuoted:
			inner, fixed := unquote(part.Parts)
			if !fixed {
				return "", false
			}
			value += inner
		default:
			return "", false
		}
	}
	return value, true
}

func join(words []word) string {
	sources := make([]string, len(words))
	for i, w := range words {
		sources[i] = w.source
	}
	return strings.Join(sources, " ")
}
