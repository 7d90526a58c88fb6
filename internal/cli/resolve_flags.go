package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"hench/internal/settings"
	"hench/internal/shell"
)

// runOption describes a setting's flag, for a program that offers it.
type runOption struct {
	Key         string   `json:"key"`
	Flag        string   `json:"flag,omitempty"`
	NegatedFlag string   `json:"negatedFlag,omitempty"`
	Type        string   `json:"type"`
	Values      []string `json:"values,omitempty"`
	Scope       string   `json:"scope"` // "task" where a task can save it, else "launch"
	Description string   `json:"description"`
}

func runOptions() []runOption {
	// The keys of resolvedSettings, by their flags.
	perTask := map[string]string{
		"provider": "provider", "model": "model", "permission-mode": "permissionMode", "review": "review", "review-mode": "reviewMode",
		"reviewer": "reviewVendor", "review-model": "reviewModel", "review-optional": "reviewOptional", "skip-test-gate": "skipTestGate",
		"max-turns": "maxTurns", "token-budget": "tokenBudget",
	}
	dashed := func(name string) string {
		if name == "" {
			return ""
		}
		return "--" + name
	}
	var options []runOption
	for _, s := range settings.Defaults().Table() {
		if s.Flag == "" && s.Negated == "" {
			continue
		}
		option := runOption{cmp.Or(s.Key, s.Flag), dashed(s.Flag), dashed(s.Negated), s.Value.Type(), nil, "launch", s.Description()}
		if key := perTask[s.Flag]; key != "" {
			option.Key, option.Scope = key, "task"
		}
		if option.Type == "bool" {
			option.Type = "boolean"
		} else if strings.Contains(option.Type, "|") {
			option.Type, option.Values = "enum", strings.Split(option.Type, "|")
		}
		options = append(options, option)
	}
	return options
}

// commandLine is the run that the flags ask for, for a shell. It holds nothing that a task has saved.
func commandLine(flags *pflag.FlagSet, args []string) string {
	words := []string{"hench", "run"}
	flags.Visit(func(f *pflag.Flag) {
		value := f.Value.String()
		if _, isList := f.Value.(pflag.SliceValue); isList {
			value = value[1 : len(value)-1] // it is CSV in brackets
		}
		switch {
		case f.Name == "resolve" || f.Name == "json":
		case f.Name == "task":
			words = slices.Insert(words, 2, "--task="+shell.Quote(value))
		case value == f.NoOptDefVal && value != "":
			words = append(words, "--"+f.Name)
		default:
			words = append(words, "--"+f.Name+"="+shell.Quote(value))
		}
	})
	for _, folder := range args {
		if strings.HasPrefix(folder, "-") {
			folder = "./" + folder
		}
		words = append(words, shell.Quote(folder))
	}
	return strings.Join(words, " ")
}
