package taskfile

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

func (d *document) readYAML(f *file) error {
	var root struct {
		Tasks yaml.Node `yaml:"tasks"`
	}
	if err := yaml.Unmarshal([]byte(f.text), &root); err != nil {
		return fmt.Errorf("%s: %w\nCorrect it there.", f.name, err)
	}
	// YAML counts these as line breaks, so its positions would not be the file's.
	if strings.ContainsAny(f.text, "\u0085\u2028\u2029") {
		return fmt.Errorf("%s holds a Unicode line separator\nReplace it with a space or a new line.", f.name)
	}
	var records []*record
	if root.Tasks.Kind == yaml.SequenceNode {
		positions := &positions{file: f}
		for _, entry := range root.Tasks.Content {
			records = append(records, yamlRecord(positions, entry))
		}
	}
	return d.readRalphy(f, records)
}

// positions turns lines and columns into offsets. It goes on from the last one, since a line may be long.
type positions struct {
	*file
	line, column, offset int
}

func (p *positions) of(n *yaml.Node) int {
	if n.Line > len(p.lines()) {
		return len(p.text)
	}
	if n.Line != p.line || n.Column < p.column {
		p.line, p.column, p.offset = n.Line, 1, p.lines()[n.Line-1]
	}
	for ; p.column < n.Column; p.column++ {
		_, size := utf8.DecodeRuneInString(p.text[p.offset:])
		p.offset += size
	}
	return p.offset
}

func yamlRecord(p *positions, n *yaml.Node) *record {
	f, start := p.file, p.of(n)
	r := &record{file: f, span: span{start, start}, colon: ": "}
	if n.Kind != yaml.MappingNode || len(n.Content) == 0 {
		return r
	}
	flow, indent := n.Style&yaml.FlowStyle != 0, n.Content[0].Column-1
	r.keysAt = p.of(n.Content[0])
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		added := field{key: key.Value}
		added.text, added.list = yamlValue(value)
		if flow {
			at := p.of(value)
			added.span = span{at, at + flowLength(f.text[at:])}
			r.end = added.end
		} else {
			r.addBlockField(&added, p.of(key), indent)
		}
		r.fields = append(r.fields, added)
	}
	if flow {
		r.addAt, r.trail = r.keysAt, ", "
		r.end += strings.IndexByte(f.text[r.end:], '}') + 1
	} else {
		r.lead = f.lineEnding() + strings.Repeat(" ", indent)
	}
	if before, ok := strings.CutSuffix(strings.TrimRight(f.text[:start], " \r\n"), "-"); ok {
		r.start = len(strings.TrimRight(before, " "))
	}
	return r
}

func yamlValue(n *yaml.Node) (text string, list []string) {
	if n.Alias != nil {
		n = n.Alias
	}
	for i, element := range n.Content {
		switch {
		case element.Kind == yaml.MappingNode && len(element.Content) == 2: // as in "- Note: text"
			list = append(list, element.Content[0].Value+": "+element.Content[1].Value)
		case n.Kind == yaml.SequenceNode:
			list = append(list, element.Value)
		case i%2 == 1:
			list = append(list, n.Content[i-1].Value+": "+element.Value)
		}
	}
	if n.Tag == "!!null" {
		return "", nil
	}
	return n.Value, list
}

// flowLength returns the length of the value that starts a text inside braces.
func flowLength(text string) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case (c == '"' || c == '\'') && (i == 0 || depth > 0):
			i += quotedLength(text[i:]) - 1
		case c == '[' || c == '{':
			depth++
		case depth == 0 && (c == ',' || c == '}' || c == ']'):
			return len(strings.TrimRight(text[:i], " \t\r\n"))
		case c == ']' || c == '}':
			depth--
		}
	}
	return len(text)
}

func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch {
		case text[0] == '"' && text[i] == '\\', text[0] == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case text[i] == text[0]:
			return i + 1
		}
	}
	return len(text)
}

// addBlockField finds the places of the field whose key is at keyAt, and moves the record's end past it.
func (r *record) addBlockField(added *field, keyAt, indent int) {
	f := r.file
	line, next := f.line(keyAt)
	end := line.end
	for next < len(f.text) {
		var below span
		below, next = f.line(next)
		column, text := indentOf(f.at(below))
		if text == "" || text[0] == '#' && column <= indent {
			continue
		}
		if column < indent || column == indent && text != "-" && !strings.HasPrefix(text, "- ") {
			break
		}
		end = below.end
	}

	_, value, _ := strings.Cut(f.at(line), ":")
	text := strings.TrimLeft(value, " \t")
	added.span = span{line.end - len(text), end}
	switch {
	case text == "" || text[0] == '#':
		added.start, added.before = line.end-len(value), " "
		if end == line.end {
			added.end = added.start
		}
	case text[0] == '"' || text[0] == '\'':
		added.end = added.start + quotedLength(f.text[added.start:])
		rest, _ := f.line(added.end)
		end = max(end, rest.end)
	case text[0] != '|' && text[0] != '>':
		plain, _, _ := strings.Cut(f.at(added.span), " #")
		added.end = added.start + len(strings.TrimRight(plain, " \t\r\n"))
	}
	if len(r.fields) > 0 && r.addAt < keyAt {
		added.entry = span{len(strings.TrimRight(strings.TrimSuffix(strings.TrimRight(f.text[:keyAt], " "), "\n"), "\r")), end}
	}
	r.addAt, r.end = end, end
}
