package tools

import (
	"io/fs"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// unknown stands for the part of a word, or the folder, that only running the command would tell.
// No command line can hold it.
const unknown = "\x00"

// maxFields bounds what one word may expand to.
const maxFields = 100_000

func isKnown(word string) bool { return !strings.Contains(word, unknown) }

// oneOf reports whether word is in a list with spaces between its items.
func oneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// fields expands quotes, braces, ~ and globs as the shell would in dir.
func (c checker) fields(words []*syntax.Word, dir string) []string {
	config := &expand.Config{Env: expand.ListEnviron("PWD="+dir, "HOME="+os.Getenv("HOME"))}
	config.ReadDir2 = func(folder string) ([]fs.DirEntry, error) {
		// Such a glob stays as it is written, which is enough to refuse a write to it.
		if _, err := c.path(dir, folder, read); err != nil {
			return nil, nil
		}
		return os.ReadDir(folder)
	}
	var fields []string
	for _, word := range words {
		fields = append(fields, expandWord(config, word)...)
	}
	return fields
}

func expandWord(config *expand.Config, word *syntax.Word) []string {
	parts := fixedParts(word.Parts)
	if first, ok := parts[0].(*syntax.Lit); ok && strings.HasPrefix(first.Value, "~") && !strings.HasPrefix(first.Value+"/", "~/") {
		return []string{unknown} // ~user, ~+ or ~-
	}
	var fields []string
	for field, err := range expand.FieldsSeq(config, &syntax.Word{Parts: parts}) {
		if err != nil || len(fields) == maxFields {
			return []string{unknown}
		}
		fields = append(fields, field)
	}
	return fields
}

// fixedParts puts unknown in place of variables and substitutions.
func fixedParts(parts []syntax.WordPart) []syntax.WordPart {
	fixed := slices.Clone(parts)
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit, *syntax.SglQuoted:
		case *syntax.DblQuoted:
			fixed[i] = &syntax.DblQuoted{Parts: fixedParts(part.Parts)}
		case *syntax.ProcSubst:
			fixed[i] = &syntax.SglQuoted{Value: "/dev/null"} // a pipe, which is no more a file than this is
		default:
			fixed[i] = &syntax.SglQuoted{Value: unknown}
		}
	}
	return fixed
}

// splitWords takes the quotes off a command that no shell will run.
func splitWords(line string) ([]string, error) {
	noShell := refuse("The git tool runs no shell, so it takes only words and closed quotes. " +
		"Put text that holds $ ` ; | & < > ( or ) in single quotes, or use run_command.")
	config := &expand.Config{Env: expand.ListEnviron("HOME=~")}
	var words []string
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
		if err != nil {
			return nil, noShell
		}
		if _, piped := word.Parts[0].(*syntax.ProcSubst); piped {
			return nil, noShell
		}
		words = append(words, expandWord(config, word)...)
	}
	if !isKnown(line + strings.Join(words, "")) {
		return nil, noShell
	}
	return words, nil
}
