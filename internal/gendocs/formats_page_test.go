package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
)

func TestTheFormatReferenceIsCurrent(t *testing.T) {
	const opening = "This page describes the JSON that your own programs can read, and comes from the Go types that write it. " +
		"A field that is marked `?` is left out when it is empty, zero or false. A time is a string in the form of RFC 3339, and a field whose name ends in `Ms` is in milliseconds. " +
		"An empty array may be `null`.\n"
	page := formatsPage{t: t, all: declarationsIn(readSource(t))}
	var index, sections string
	for _, format := range []struct{ title, is, name string }{
		{"A record", "A record's `run.json`, and the output of `hench show --json`, is one object", "journal.Record"},
		{"A run's summary", "With `--json`, `hench run` and `hench goal` end by printing one object", "cli.summaryJSON"},
		{"The report", "`hench report --json` prints one object", "report.Report"},
		{"The list of tasks", "`hench task list --json` prints an array of objects", "cli.taskSummary"},
		{"The checks of a set-up", "`hench doctor --json` prints an array of objects", "app/doctor.Finding"},
		{"Usage", "`hench usage --json` prints one object", "journal.UsageReport"},
		{"Likely files", "`hench context --json` prints an array of objects", "rank.Match"},
		{"A notification", "The webhook and the command of a notification get one object", "notify.News.body"},
		{"An agent's result", "An `exec:` agent or reviewer prints one object, whose schema is at the end of its prompt", "core.Result"},
	} {
		d := page.all["internal/"+format.name]
		if d == nil {
			t.Fatalf("internal/%s is not declared", format.name)
		}
		index += fmt.Sprintf("- [%s](#%s)\n", format.title, anchor(format.title))
		sections += fmt.Sprintf("\n## %s\n\n%s.\n\n%s", format.title, format.is, page.fieldTable(d))
	}
	sections += "\n## The types of fields\n"
	for i := 0; i < len(page.linked); i++ { // a section may link to further types
		sections += page.section(page.linked[i])
	}
	checkPage(t, "formats.md", "JSON formats", opening+"\n"+index+sections)
}

// formatsPage turns Go declarations into tables.
type formatsPage struct {
	t      *testing.T
	all    declarations
	linked []*declaration // the types that need a section, in the order of their first mention
}

func (p *formatsPage) section(d *declaration) string {
	var table string
	if len(d.words) == 0 {
		table = p.fieldTable(d)
	} else {
		table = header("Value", "Meaning")
		for _, word := range d.words {
			table += row("`"+word.value+"`", sentence(word.name, word.comment, wordsByName(d)))
		}
	}
	return fmt.Sprintf("\n### %s\n\n%s\n\n%s", title(d), escape(d.comment), table)
}

// jsonField is a field of a struct, as encoding/json writes it.
type jsonField struct {
	name, key, comment string
	optional           bool
	in                 *declaration
	expr               ast.Expr
}

func (p *formatsPage) fieldTable(d *declaration) string {
	fields := p.fields(d)
	keys := map[string]string{}
	for _, field := range fields {
		keys[field.name] = field.key
	}
	table := header("Field", "Type", "Meaning")
	for _, field := range fields {
		name := "`" + field.key + "`"
		if field.optional {
			name += "?"
		}
		holds := p.describe(field.in, field.expr)
		if _, pointer := field.expr.(*ast.StarExpr); pointer && !field.optional {
			holds += " or null"
		}
		table += row(name, holds, sentence(field.name, field.comment, keys))
	}
	return table
}

// fields lists the fields of a struct and of those that it embeds. A type that marshals itself has the fields of the struct in that method.
func (p *formatsPage) fields(d *declaration) (fields []jsonField) {
	d = cmp.Or(p.all[d.folder+"."+d.name+".MarshalJSON"], d)
	for _, field := range d.shape.(*ast.StructType).Fields.List {
		var tag string
		if field.Tag != nil {
			tag = reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json")
		}
		key, options, _ := strings.Cut(tag, ",")
		names := field.Names
		switch {
		case key == "-":
			continue
		case names == nil && key == "":
			fields = append(fields, p.fields(p.all.resolve(d, field.Type))...)
		case names == nil:
			names = []*ast.Ident{ast.NewIdent(p.all.resolve(d, field.Type).name)}
		}
		for _, name := range names {
			if name.IsExported() {
				fields = append(fields, jsonField{
					name: name.Name, key: cmp.Or(key, name.Name), comment: oneLine(field.Doc, field.Comment),
					optional: strings.Contains(options, "omit"), in: d, expr: field.Type,
				})
			}
		}
	}
	return fields
}

// describe names the JSON type of a Go type. For a struct or an enumeration, that is a link to its section.
func (p *formatsPage) describe(in *declaration, expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.StarExpr:
		return p.describe(in, expr.X)
	case *ast.ArrayType:
		return "array of " + p.describe(in, expr.Elt)
	case *ast.MapType:
		return "map from " + p.describe(in, expr.Key) + " to " + p.describe(in, expr.Value)
	}
	switch types.ExprString(expr) {
	case "string":
		return "string"
	case "bool":
		return "boolean"
	case "int", "int64":
		return "integer"
	case "float32", "float64":
		return "number"
	case "time.Time":
		return "time"
	case "time.Duration":
		return "integer of nanoseconds"
	}
	d := p.all.resolve(in, expr)
	if d == nil {
		p.t.Errorf("%s has a field of type %s, whose JSON is not known here", title(in), types.ExprString(expr))
		return ""
	}
	if _, isStruct := d.shape.(*ast.StructType); !isStruct && len(d.words) == 0 {
		return p.describe(d, d.shape)
	}
	if !slices.Contains(p.linked, d) {
		p.linked = append(p.linked, d)
	}
	return fmt.Sprintf("[%s](#%s)", title(d), anchor(title(d)))
}

func title(d *declaration) string { return path.Base(d.folder) + "." + d.name }

// anchor returns the id that a forge gives to a heading.
func anchor(heading string) string {
	return strings.NewReplacer(" ", "-", ".", "", "'", "").Replace(strings.ToLower(heading))
}

func wordsByName(d *declaration) map[string]string {
	words := map[string]string{}
	for _, word := range d.words {
		words[word.name] = word.value
	}
	return words
}

var goName = regexp.MustCompile(`\b[A-Z]\w*`)

// sentence makes a table's cell of the comment on a Go name. Other Go names in it get the spelling that they have in JSON.
func sentence(subject, comment string, inJSON map[string]string) string {
	comment = strings.TrimPrefix(comment, subject+" is ")
	comment = strings.TrimPrefix(comment, subject+" says that ")
	if comment == "" {
		return ""
	}
	text := []rune(goName.ReplaceAllStringFunc(comment, func(name string) string {
		if spelling, ok := inJSON[name]; ok {
			return "`" + spelling + "`"
		}
		return name
	}))
	if !strings.HasPrefix(comment, "hench") {
		text[0] = unicode.ToUpper(text[0])
	}
	return escape(strings.TrimSuffix(string(text), ".") + ".")
}
