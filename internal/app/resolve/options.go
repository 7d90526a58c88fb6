package resolve

import (
	"cmp"
	"strings"

	"hench/internal/settings"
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
	// perTask maps each flag that a task can save to its key in resolvedSettings.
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
			option.Key = key
			option.Scope = "task"
		}
		if option.Type == "bool" {
			option.Type = "boolean"
		} else if strings.Contains(option.Type, "|") {
			option.Type = "enum"
			option.Values = strings.Split(option.Type, "|")
		}
		options = append(options, option)
	}
	return options
}
