package taskfile

import (
	"cmp"
	"fmt"
	"strings"

	"hench/internal/backlog"
	"hench/internal/yamldoc"
)

// Parsing a file can take far more memory than its size, so these limits are checked before it is parsed.
const (
	maxFileLines = 500_000
	maxValues    = 1_000_000 // of JSON or YAML
	maxNesting   = 64
)

const splitAdvice = "Split it, or move what is finished to another file."

func checkLines(f *file) error {
	if max(strings.Count(f.text, "\n"), strings.Count(f.text, "\r")) > maxFileLines {
		return fmt.Errorf("%s is over the limit of %d lines\n%s", f.name, maxFileLines, splitAdvice)
	}
	return nil
}

// checkFolderFile checks one file of a Backlog.md folder against the limits, including those of YAML for its front matter.
func checkFolderFile(f *file) error {
	if len(f.text) <= maxFileLines { // so short a file cannot be over the limits
		return nil
	}
	return cmp.Or(checkLines(f), checkYAMLText(f))
}

func errTooManyValues(f *file) error {
	return fmt.Errorf("%s is over the limit of %d values\n%s", f.name, maxValues, splitAdvice)
}

func errNestedTooDeep(f *file, at int) error {
	return fmt.Errorf("%s: this is over the limit of %d levels of nesting\nMove it nearer to the top.", f.place(at), maxNesting)
}

// checkJSONLimits checks the nesting and the count of values.
// The text need not be valid JSON, so it may be a Beads export.
func checkJSONLimits(f *file) error {
	depth, values, inString := 0, 0, false
	for i := 0; i < len(f.text); i++ {
		switch c := f.text[i]; {
		case c == '"' || c == '\n' && inString:
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == ',':
			values++
		case c == ']' || c == '}':
			depth = max(0, depth-1)
		case c == '[' || c == '{':
			values++
			if depth++; depth > maxNesting {
				return errNestedTooDeep(f, i)
			}
		}
	}
	if values > maxValues {
		return errTooManyValues(f)
	}
	return nil
}

// checkYAMLText estimates the count of values from the signs that may start one, since the YAML parser cannot be stopped part way.
func checkYAMLText(f *file) error {
	signs := 0
	for _, sign := range []string{",", "[", "{", "- ", ": ", "? "} {
		signs += strings.Count(f.text, sign)
	}
	if signs > maxValues {
		return errTooManyValues(f)
	}
	return nil
}

// checkYAMLValue checks a document against the limits, as if each alias were written out.
func checkYAMLValue(f *file, root yamldoc.Value) error {
	values, size := 0, 0
	var visit func(v *yamldoc.Value, depth int) error
	visit = func(v *yamldoc.Value, depth int) (err error) {
		values++
		size += len(v.Text)
		switch {
		case depth > maxNesting:
			return errNestedTooDeep(f, v.Start)
		case values > maxValues || size > backlog.MaxFileSize:
			return fmt.Errorf("%s, with its aliases written out, is over the limit of %d values or %d MB\nUse fewer aliases.", f.name, maxValues, backlog.MaxFileSize>>20)
		}
		for i := 0; i < len(v.Items) && err == nil; i++ {
			err = visit(&v.Items[i], depth+1)
		}
		for i := 0; i < len(v.Fields) && err == nil; i++ {
			size += len(v.Fields[i].Key.Text)
			err = visit(&v.Fields[i].Value, depth+1)
		}
		return err
	}
	return visit(&root, 0)
}
