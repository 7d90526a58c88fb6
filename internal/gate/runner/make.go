package runner

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hench/internal/shell"
)

// makefile is the part of a makefile that hench understands: plain rules and variables.
type makefile struct {
	rules     map[string]*rule
	first     string // the default target
	variables map[string]string
	exported  []string
	// rest is the lines that are not understood, and that may change what any rule does.
	rest []string
}

type rule struct{ needs, recipe []string }

var (
	makeAssignment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(export )?\s*([\w.]+)\s*([:?+]*)=\s*(.*)`) })
	makeInclude    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^-?include .*`) })
	makeReference  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\$|\$[({]([\w.]+)[)}]|\$\(shell |\$.`) })
)

func parseMakefile(text string) makefile {
	m := makefile{rules: map[string]*rule{}, variables: map[string]string{"MAKE": "make"}}
	var current []*rule
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(text)) {
		if strings.HasPrefix(line, "\t") {
			for _, r := range current {
				r.recipe = append(r.recipe, strings.TrimSpace(line))
			}
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimSpace(line)
		left, right, isRule := strings.Cut(line, ":")
		switch assignment := makeAssignment().FindStringSubmatch(line); {
		case line == "" || strings.HasPrefix(line, ".PHONY"):
		case assignment != nil:
			m.assign(assignment[2], assignment[3], assignment[4], assignment[1] != "")
			if isOneOf(assignment[2], "SHELL MAKEFLAGS .SHELLFLAGS") {
				m.rest = append(m.rest, line)
			}
		case !isRule || strings.HasPrefix(line, ".") || strings.Contains(right, "="):
			m.rest = append(m.rest, line)
		default:
			current = m.addRules(strings.Fields(left), strings.TrimPrefix(right, ":"))
		}
	}
	return m
}

func (m *makefile) assign(name, operator, value string, exported bool) {
	old, isSet := m.variables[name]
	switch {
	case operator == "+":
		m.variables[name] = strings.TrimSpace(old + " " + value)
	case operator != "?" || !isSet:
		m.variables[name] = value
	}
	if exported {
		m.exported = append(m.exported, name)
	}
}

func (m *makefile) addRules(targets []string, right string) (rules []*rule) {
	needs, recipe, hasRecipe := strings.Cut(right, ";")
	for _, target := range targets {
		if m.rules[target] == nil {
			m.rules[target] = &rule{}
		}
		r := m.rules[target]
		r.needs = append(r.needs, strings.Fields(needs)...)
		if hasRecipe {
			r.recipe = append(r.recipe, recipe)
		}
		if m.first == "" {
			m.first = target
		}
		rules = append(rules, r)
	}
	return rules
}

// expand turns make's text into a shell's. It reports false for text that needs more of make than its variables.
func (m *makefile) expand(text string, depth int) (expanded string, ok bool) {
	ok = depth < maxDepth
	expanded = makeReference().ReplaceAllStringFunc(text, func(reference string) string {
		name := strings.Trim(reference, "$(){}")
		value, isSet := m.variables[name]
		switch {
		case reference == "$$":
			return "$"
		case reference == "$(shell ":
			return "$("
		case len(reference) == len("$@") || !ok:
			ok = false
		case isSet:
			value, ok = m.expand(value, depth+1)
			return value
		}
		return "${" + name + "}"
	})
	return expanded, ok
}

// make adds the steps of a call of make, and reports whether it could follow the call.
// A target whose recipe is not plain stays one unknown step.
func (r *reader) make(args []word, at place) bool {
	var targets []string
	for i := 0; i < len(args); i++ {
		switch arg := args[i].value; {
		case arg == "-C" && i+1 < len(args):
			i++
			at = at.in(args[i].value)
		case arg == "-s" || strings.HasPrefix(arg, "-j"):
		case strings.HasPrefix(arg, "-") || strings.Contains(arg, "="):
			return false
		default:
			targets = append(targets, arg)
		}
	}
	file := path.Join(at.dir, r.makefile(at.dir))
	read := []string{file}
	m := parseMakefile(makeInclude().ReplaceAllStringFunc(readFile(r.files, file), func(line string) string {
		for _, name := range strings.Fields(line)[1:] {
			read = append(read, path.Join(at.dir, name))
			line += "\n" + readFile(r.files, path.Join(at.dir, name))
		}
		return line
	}))
	if targets == nil {
		targets = []string{m.first}
	}
	if slices.ContainsFunc(targets, func(target string) bool { return m.rules[target] == nil }) {
		return false
	}
	r.plan.Sources = append(r.plan.Sources, read...)
	r.plan.context = append(r.plan.context, m.rest...)
	for _, name := range m.exported {
		if value, ok := m.expand(m.variables[name], 0); ok {
			at = at.after("export " + name + `="` + value + `"`)
		}
	}
	done := map[string]bool{}
	for _, target := range targets {
		r.makeTarget(&m, target, at, done)
	}
	return true
}

func (r *reader) makeTarget(m *makefile, target string, at place, done map[string]bool) {
	rule := m.rules[target]
	if done[target] || rule == nil && isFile(r.files, path.Join(at.dir, target)) {
		return
	}
	done[target] = true
	var commands []string
	plain := rule != nil && !strings.Contains(strings.Join(rule.needs, ""), "$")
	if rule != nil {
		for _, line := range rule.recipe {
			line = strings.TrimLeft(line, "@+ ")
			command, ok := m.expand(line, 0)
			commands = append(commands, command)
			plain = plain && ok && !strings.HasPrefix(line, "-")
		}
	}
	if !plain {
		r.add(Unknown, "make "+shell.Quote(target), at)
		r.plan.Scripts = append(r.plan.Scripts, path.Join(at.dir, r.makefile(at.dir)))
		return
	}
	for _, need := range rule.needs {
		r.makeTarget(m, need, at, done)
	}
	for _, command := range commands {
		r.script(command, at, false)
	}
}
