package guard

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	// unknown stands for the part of a word, or the folder, that only running the command would tell.
	// It is a Unicode noncharacter, which the parser takes as a letter.
	unknown = "\uFDD0"
	// someNumber stands for a process id, a time or a sum.
	someNumber = "1"
	// pipe is the name that a process substitution gives.
	pipe = "/dev/fd/63"
	// maxFields bounds what one word may expand to.
	maxFields = 100_000
)

func isKnown(word string) bool { return !strings.Contains(word, unknown) }

// someFileIn returns a placeholder for any file below a folder.
func someFileIn(dir string) string { return strings.TrimSuffix(dir, "/") + "/" + unknown }

// values holds the results of a word's expansions under made-up names, so that package expand can split and quote them.
type values map[string][]string

func (v values) Get(name string) expand.Variable {
	list, set := v[name]
	if len(list) == 1 {
		return expand.Variable{Set: true, Kind: expand.String, Str: list[0]}
	}
	if set {
		return expand.Variable{Set: true, Kind: expand.Indexed, List: append([]string{}, list...)}
	}
	return expand.Variable{}
}

func (v values) Each(func(string, expand.Variable) bool) {}

func (v values) add(list ...string) syntax.WordPart {
	name := fmt.Sprint("v", len(v))
	v[name] = list
	part := &syntax.ParamExp{Param: &syntax.Lit{Value: name}}
	if len(list) != 1 {
		part.Index = &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: "@"}}}
	}
	return part
}

// fields checks the substitutions in words, and expands the words as the shell would.
func (c *checker) fields(words ...*syntax.Word) []string {
	var fields []string
	for _, word := range words {
		config, resolved := c.resolve(word)
		if isKnown(c.shell.dir) {
			config.ReadDir2 = os.ReadDir
		}
		fields = append(fields, expandWord(config, resolved)...)
	}
	return fields
}

func expandWord(config *expand.Config, word *syntax.Word) []string {
	var fields []string
	for field, err := range expand.FieldsSeq(config, word) {
		if err != nil || len(fields) == maxFields {
			return []string{unknown}
		}
		fields = append(fields, field)
	}
	return fields
}

// text is like fields for a word that the shell neither splits nor matches against files.
func (c *checker) text(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	config, resolved := c.resolve(word)
	config.Env.(values)["IFS"] = []string{""}
	return strings.Join(expandWord(config, resolved), " ")
}

// document checks the substitutions in a here-document, and returns its text.
func (c *checker) document(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	if text := word.Lit(); text != "" {
		return text
	}
	text, err := expand.Document(c.resolve(word))
	if err != nil {
		return unknown
	}
	return text
}

// resolve returns a word whose expansions are all plain variables of the config.
func (c *checker) resolve(word *syntax.Word) (*expand.Config, *syntax.Word) {
	env := values{"PWD": {c.shell.dir}, "HOME": c.variable("HOME")}
	parts := c.resolveParts(word.Parts, env)
	if len(parts) > 0 {
		if lit, ok := parts[0].(*syntax.Lit); ok && strings.HasPrefix(lit.Value, "~") && !strings.HasPrefix(lit.Value+"/", "~/") {
			parts[0] = &syntax.SglQuoted{Value: unknown} // ~user, ~+ or ~-
		}
	}
	return &expand.Config{Env: env}, &syntax.Word{Parts: parts}
}

func (c *checker) resolveParts(parts []syntax.WordPart, env values) []syntax.WordPart {
	resolved := slices.Clone(parts)
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit, *syntax.SglQuoted:
		case *syntax.DblQuoted:
			resolved[i] = &syntax.DblQuoted{Parts: c.resolveParts(part.Parts, env)}
		case *syntax.ParamExp:
			resolved[i] = env.add(c.parameter(part)...)
		case *syntax.CmdSubst:
			resolved[i] = env.add(c.substitute(part.Stmts))
		case *syntax.ProcSubst:
			c.substitute(part.Stmts)
			resolved[i] = env.add(pipe)
		case *syntax.ArithmExp:
			c.inside(part)
			resolved[i] = env.add(someNumber)
		default:
			c.inside(part)
			resolved[i] = env.add(unknown)
		}
	}
	return resolved
}

// variable returns a shell variable's value, which is unknown unless the command line has set it.
func (c *checker) variable(name string) []string {
	if value, set := c.shell.vars[name]; set {
		return value
	}
	if n, err := strconv.Atoi(name); err == nil && n > 0 && n <= len(c.shell.vars["@"]) {
		return c.shell.vars["@"][n-1 : n]
	}
	switch {
	case name == "PWD":
		return []string{c.shell.dir}
	case name == "*":
		return []string{strings.Join(c.variable("@"), " ")}
	case oneOf(name, "$ ! ? # RANDOM SECONDS BASHPID UID"):
		return []string{someNumber}
	}
	return []string{unknown}
}

func (c *checker) parameter(exp *syntax.ParamExp) []string {
	if exp.Param == nil {
		c.inside(exp)
		return []string{unknown}
	}
	name := exp.Param.Value
	value := c.variable(name)
	if exp.Exp != nil && exp.Index == nil && (exp.Exp.Op == syntax.DefaultUnset || exp.Exp.Op == syntax.DefaultUnsetOrNull) {
		fallback := c.text(exp.Exp.Word)
		if _, set := c.shell.vars[name]; first(value) == "" || first(value) == unknown && !set && os.Getenv(name) == "" {
			return []string{fallback}
		}
		return value
	}
	c.inside(exp)
	index, _ := exp.Index.(*syntax.Word)
	switch {
	case exp.Length:
		return []string{someNumber}
	case exp.Excl, exp.Slice != nil, exp.Index != nil && (index == nil || index.Lit() != "@"):
		return []string{unknown}
	case exp.Exp == nil && exp.Repl == nil:
		return value
	}
	return []string{edited(exp, first(value))}
}

// edited applies an expansion such as ${name%.js} to a value.
func edited(exp *syntax.ParamExp, value string) string {
	keepsStart := exp.Repl != nil || slices.Contains([]syntax.ParExpOperator{syntax.RemSmallSuffix, syntax.RemLargeSuffix, syntax.ErrorUnsetOrNull}, exp.Exp.Op)
	if !isKnown(value) {
		if keepsStart {
			return value
		}
		return unknown
	}
	for node := range syntax.Preorder(exp) {
		if word, ok := node.(*syntax.Word); ok && len(word.Parts) > 0 && word.Lit() == "" {
			return unknown
		}
	}
	text, err := expand.Literal(&expand.Config{Env: values{exp.Param.Value: {value}}}, &syntax.Word{Parts: []syntax.WordPart{exp}})
	if err != nil {
		return unknown
	}
	return text
}

// Words splits a command line into words without their quotes. It reports false for a line that needs a shell.
func Words(line string) ([]string, bool) {
	var words []string
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
		if err != nil {
			return nil, false
		}
		for node := range syntax.Preorder(word) {
			switch node.(type) {
			case *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
			default:
				return nil, false
			}
		}
		words = append(words, expandWord(&expand.Config{Env: values{"HOME": {"~"}}}, word)...)
	}
	return words, isKnown(strings.Join(words, ""))
}

// readable replaces each unknown in a message, quoted or not, with "$…".
func readable(message string) string {
	return strings.NewReplacer(unknown, "$…", strings.Trim(strconv.Quote(unknown), `"`), "$…").Replace(message)
}
