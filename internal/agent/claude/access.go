package claude

import (
	"cmp"
	"encoding/json"
	"fmt"

	"hench/internal/agent"
)

func (a *Agent) permissions(access agent.Access) []string {
	const bypass = "--dangerously-skip-permissions"
	if a.Sets(bypass, "--permission-mode", "--permission-prompt-tool") {
		return nil
	}
	// Claude Code refuses the bypass flag to root, and its sandbox does not cover the tools that edit.
	if access.Open && access.Mode == "" && !a.root && !access.Sandbox {
		return []string{bypass}
	}

	mode := cmp.Or(access.Mode, "acceptEdits")
	if access.ReadOnly { // acceptEdits would let commands such as rm through
		mode = "dontAsk"
	}
	if !access.Open && a.Sets("--allowedTools", "--allowed-tools") {
		return []string{"--permission-mode", mode}
	}
	return append([]string{"--permission-mode", mode, "--allowedTools"}, allowedTools(access)...)
}

func allowedTools(access agent.Access) []string {
	rules := []string{"Read", "Glob", "Grep"}
	switch {
	case access.ReadOnly:
	case access.Open && !access.Sandbox:
		rules = append(rules, "Edit", "Write")
	default: // an Edit rule covers every tool that writes files, and with no path would reach outside the project
		rules = append(rules, "Edit(./**)")
	}
	if access.Open {
		return append(rules, "Bash", "WebFetch", "WebSearch")
	}
	for _, command := range access.Commands {
		rules = append(rules, "Bash("+command+":*)")
	}
	return rules
}

// sandboxSettings confine the writes of shell commands, with no way around, and change nothing else.
func sandboxSettings(access agent.Access) string {
	writable, _ := json.Marshal(append([]string{}, access.Writable...))
	return fmt.Sprintf(`{"sandbox":{"enabled":true,"failIfUnavailable":true,"allowUnsandboxedCommands":false,`+
		`"autoAllowBashIfSandboxed":false,"filesystem":{"allowWrite":%s},`+
		`"network":{"allowedDomains":["*"],"allowLocalBinding":true,"allowAllUnixSockets":true}}}`, writable)
}
