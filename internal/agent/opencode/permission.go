package opencode

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"hench/internal/agent"
)

// rule is one of a session's permissions. The last that matches counts.
type rule struct {
	Permission string `json:"permission"`
	Pattern    string `json:"pattern"`
	Action     string `json:"action"`
}

// rules returns a session's permissions.
// They allow or deny everything but shell commands, which the guard is asked about.
// The patterns of edits start from the root of the checkout.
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
		add("ask", "*", "bash")
	}
	if access.ReadOnly {
		add("deny", "*", "edit")
	}
	return list
}

// verdict is the answer to a request for permission.
type verdict struct {
	Reply   string `json:"reply"`
	Message string `json:"message,omitempty"` // for the model
}

// decide answers a request for permission.
// Subagents inherit only the rules that deny, so they also ask about tools other than the shell.
func (t *turn) decide(question gjson.Result) verdict {
	command := question.Get("metadata.command").Str
	input := t.shellInputs[question.Get("tool.callID").Str]
	command = cmp.Or(command, input.command)
	var err error
	switch {
	case t.call.Access.Open:
	case question.Get("permission").Str != "bash" || command == "":
		err = errors.New("Nobody attends this run to allow that. Do without it.")
	default:
		if err = t.call.Guard().Check(command, input.dir); err != nil {
			t.reply.Denied = append(t.reply.Denied, strings.Clone(command))
		}
	}
	if err != nil {
		// Refusing one request makes OpenCode refuse all the session's open requests.
		return verdict{"reject", err.Error() + " Other calls that were refused at the same time, with no reason, may be made again."}
	}
	return verdict{Reply: "once"}
}

// configVariable holds settings that win over OpenCode's files.
const configVariable = "OPENCODE_CONFIG_CONTENT"

// goOnAfterRefusal returns an assignment of configVariable with which a refusal does not end the turn.
// It keeps the settings that env or hench's environment has in that variable.
func goOnAfterRefusal(env []string) string {
	config := os.Getenv(configVariable)
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, configVariable+"="); ok {
			config = value
		}
	}
	if config == "" || gjson.Valid(config) { // one with comments is left alone
		config, _ = sjson.Set(config, "experimental.continue_loop_on_deny", true)
	}
	return configVariable + "=" + config
}
