package taskfile

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// frontMatter returns the lines between a file's opening pair of ---, and where the rest starts, or 0.
func frontMatter(f *file) (matter span, next int) {
	line, start := f.line(f.start())
	if strings.TrimSpace(f.at(line)) != "---" {
		return span{}, 0
	}
	for next = start; next < len(f.text); {
		line, next = f.line(next)
		if strings.TrimRight(f.at(line), " \t") == "---" {
			return span{start, line.start}, next
		}
	}
	return span{}, 0
}

// looseRecord reads the keys at the margin of a span one by one, so that a value which YAML rejects,
// such as a bare @name, spoils no other.
func looseRecord(f *file, s span) *record {
	r := &record{file: f, span: s, addAt: s.start, lead: f.lineEnding(), colon: ": ", fields: make([]field, 0, 10)}
	for at := s.start; at < s.end; {
		line, next := f.line(at)
		key, _, ok := strings.Cut(f.at(line), ":")
		if ok && key != "" && isWordByte(key[0]) {
			added := field{key: key}
			r.addBlockField(&added, at, 0)
			added.text, added.list = looseValue(f.at(added.span))
			r.fields = append(r.fields, added)
			_, next = f.line(r.end)
		}
		at = next
	}
	return r
}

// looseValue reads the usual forms itself: starting a YAML parser for each value of 10,000 files takes seconds.
func looseValue(raw string) (text string, list []string) {
	trimmed := strings.TrimSpace(raw)
	if text, ok := simpleScalar(trimmed); ok && trimmed == raw {
		return text, nil
	}
	var elements []string
	if inner, ok := strings.CutPrefix(trimmed, "["); ok {
		elements = strings.Split(strings.TrimSuffix(inner, "]"), ",")
	} else if inner, ok := strings.CutPrefix(trimmed, "- "); ok {
		elements = strings.Split(strings.ReplaceAll(inner, "\n  - ", "\n- "), "\n- ")
	}
	simple := elements != nil
	for _, element := range elements {
		text, ok := simpleScalar(strings.TrimSpace(element))
		simple = simple && ok
		if text != "" {
			list = append(list, text)
		}
	}
	if simple {
		return "", list
	}
	var root struct {
		Value yaml.Node `yaml:"value"`
	}
	if yaml.Unmarshal([]byte("value: "+raw), &root) != nil {
		return oneLine(raw), nil
	}
	return yamlValue(&root.Value)
}

func simpleScalar(text string) (value string, ok bool) {
	switch {
	case text == "" || text == "null" || text == "~":
		return "", true
	case strings.ContainsAny(text, "\r\n"):
		return "", false
	case text[0] == '"' || text[0] == '\'':
		inner, closed := strings.CutSuffix(text[1:], text[:1])
		return inner, closed && !strings.ContainsAny(inner, `"'\`)
	default:
		return text, !strings.ContainsAny(text[:1], "[{|>&*!-")
	}
}
