package claude

import (
	"cmp"
	"encoding/json"
	"fmt"

	"hench/internal/agent"
)

const bypassFlag = "--dangerously-skip-permissions"

// permissions returns the flags for what Claude Code may do. Shell commands are decided by the judge's hooks.
func (a *Agent) permissions(access agent.Access) []string {
	if a.usersFlagsDecide(access) {
		return nil
	}
	if a.bypasses(access) {
		return []string{bypassFlag}
	}

	mode := cmp.Or(access.Mode, "acceptEdits")
	if access.ReadOnly { // acceptEdits would let commands such as rm through
		mode = "dontAsk"
	}
	allowed := append([]string{"--allowedTools"}, allowedTools(access)...)
	if a.Sets("--permission-mode") {
		return allowed
	}
	return append([]string{"--permission-mode", mode}, allowed...)
}

func (a *Agent) needsJudge(access agent.Access) bool {
	return !a.usersFlagsDecide(access) && !a.bypasses(access)
}

// usersFlagsDecide reports whether the user's arguments replace hench's permissions: they lift
// all checks, name a tool that answers prompts, or narrow open permissions.
func (a *Agent) usersFlagsDecide(access agent.Access) bool {
	mode := a.flagValue("--permission-mode")
	return a.Sets(bypassFlag, "--permission-prompt-tool") || mode == "bypassPermissions" || (access.Open && mode != "")
}

// bypasses reports whether Claude Code gets bypassFlag. It refuses that flag to root.
func (a *Agent) bypasses(access agent.Access) bool {
	return access.Open && !access.Sandbox && access.Mode == "" && !a.root
}

// writesAnywhere reports whether the editing tools may write any path.
// They may not with Claude Code's own sandbox, which does not confine them.
func writesAnywhere(access agent.Access) bool {
	return access.Open && !access.Sandbox && !access.ReadOnly
}

func allowedTools(access agent.Access) []string {
	rules := []string{"Read", "Glob", "Grep"}
	switch {
	case access.ReadOnly:
	case writesAnywhere(access):
		rules = append(rules, "Edit", "Write")
	default: // an Edit rule covers every tool that writes files, and with no path would reach outside the project
		rules = append(rules, "Edit(./**)")
	}
	if access.Open {
		return append(rules, "Bash", "WebFetch", "WebSearch")
	}
	return rules
}

// sandboxSettings returns the settings that confine the writes of shell
// commands, allow no escape, and leave the network open.
func sandboxSettings(access agent.Access) string {
	writable, _ := json.Marshal(append([]string{}, access.Writable...))
	return fmt.Sprintf(`{"sandbox":{"enabled":true,"failIfUnavailable":true,"allowUnsandboxedCommands":false,`+
		`"autoAllowBashIfSandboxed":false,"filesystem":{"allowWrite":%s},`+
		`"network":{"allowedDomains":["*"],"allowLocalBinding":true,"allowAllUnixSockets":true}}}`, writable)
}
