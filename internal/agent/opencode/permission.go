package opencode

import "hench/internal/agent"

// deniedPhrase is in the error of a tool call that a rule forbade.
const deniedPhrase = "a rule which prevents you from using"

// rule is one of a session's permissions. The last that matches counts.
type rule struct {
	Permission string `json:"permission"`
	Pattern    string `json:"pattern"`
	Action     string `json:"action"`
}

// rules allows or denies everything, since nobody is there to be asked.
func rules(access agent.Access) []rule {
	var list []rule
	add := func(action, pattern string, permissions ...string) {
		for _, permission := range permissions {
			list = append(list, rule{permission, pattern, action})
		}
	}
	if access.Open {
		add("allow", "*", "*")
		add("deny", "*", "question", "plan_enter", "plan_exit")
	} else {
		add("deny", "*", "*")
		add("allow", "*", "read", "glob", "grep", "list", "lsp", "skill", "todowrite", "external_directory", "edit", "invalid", "StructuredOutput")
		add("deny", "../*", "edit")
		if access.MCP != nil {
			add("allow", "*", access.MCP.Name+"_*")
		}
		for _, command := range access.Commands {
			add("allow", command+" *", "bash") // matches the bare command too
		}
	}
	if access.ReadOnly {
		add("deny", "*", "edit")
	}
	return list
}
