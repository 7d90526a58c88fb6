package claude

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"hench/internal/guard"
	"hench/internal/shell"
)

// hookFlag starts hench as a hook for Claude Code. The path of a judge's file follows it.
const hookFlag = "--as-claude-hook"

// The events of the hooks that a judge answers.
const (
	// beforeTool fires before Claude Code applies its own rules.
	// An approval here does not override the user's deny and ask rules.
	beforeTool = "PreToolUse"
	// beforeQuestion fires where Claude Code would ask a person.
	beforeQuestion = "PermissionRequest"
)

// The tools that a judge is asked about, as a hook's matcher names them.
const (
	shellTools = "Bash|Monitor"
	writeTools = "Write|Edit|MultiEdit|NotebookEdit"
)

var errNeedsPerson = errors.New("Claude Code's own rules want a person to confirm this, and nobody attends this run. Do without it, and say so in your summary.")

// judge answers the hooks of one call.
type judge struct {
	Policy guard.Policy `json:"policy"`
	// AnyCommand and AnyWrite skip the policy, for a call with open permissions.
	AnyCommand bool `json:"anyCommand,omitempty"`
	AnyWrite   bool `json:"anyWrite,omitempty"`
	// Patterns are the user's allow rules for commands that the policy cannot express.
	Patterns []commandPattern `json:"patterns,omitempty"`
	// Asked are the user's ask rules for commands.
	Asked []commandPattern `json:"asked,omitempty"`
}

// judgeHooks returns the hooks that start hench as the judge whose file is at path.
func judgeHooks(path string) (object, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find hench for Claude Code's hooks: %w", err)
	}
	// Only exit code 2 makes Claude Code deny the tool call when the hook fails.
	command := shell.Join(filepath.ToSlash(self), hookFlag, filepath.ToSlash(path)) + " || exit 2"
	return object{beforeTool: hook(shellTools, command), beforeQuestion: hook(shellTools+"|"+writeTools, command)}, nil
}

func hook(matcher, command string) []any {
	return []any{object{"matcher": matcher, "hooks": []any{object{"type": "command", "command": command}}}}
}

// ServeIfHook answers one hook of Claude Code's and exits, if this process was started for that.
// Call it early in main, and in the TestMain of tests that run the real CLI.
func ServeIfHook() {
	if len(os.Args) != 3 || os.Args[1] != hookFlag {
		return
	}
	if err := serveHook(os.Args[2], os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "hench cannot judge this, so it is denied:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serveHook(path string, in io.Reader, out io.Writer) error {
	var j judge
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &j)
	}
	if err != nil {
		return fmt.Errorf("read the policy: %w", err)
	}
	var call hookCall
	if err := json.NewDecoder(in).Decode(&call); err != nil {
		return fmt.Errorf("read the tool's call: %w", err)
	}
	answer := j.answer(call)
	if answer == nil {
		return nil
	}
	answer["hookEventName"] = call.Event
	return json.NewEncoder(out).Encode(object{"hookSpecificOutput": answer})
}

// hookCall is what Claude Code tells a hook.
type hookCall struct {
	Event string    `json:"hook_event_name"`
	Dir   string    `json:"cwd"`
	Mode  string    `json:"permission_mode"`
	Tool  string    `json:"tool_name"`
	Input toolInput `json:"tool_input"`
	// Suggestions lists rules that would avoid the question.
	// It is nil, rather than empty, if an ask rule covers a write or a simple command.
	Suggestions []json.RawMessage `json:"permission_suggestions"`
}

// answer returns the hook's output, or nil to leave the decision to Claude Code.
func (j judge) answer(call hookCall) object {
	if call.Event == beforeQuestion {
		if err := j.checkQuestion(call); err != nil {
			return object{"decision": object{"behavior": "deny", "message": err.Error()}}
		}
		return object{"decision": object{"behavior": "allow"}}
	}

	err := j.checkCommand(call)
	switch {
	case call.Input.Command == "": // a monitor of a socket
		return nil
	case err == nil:
		return object{"permissionDecision": "allow"}
	case slices.ContainsFunc(j.Patterns, func(p commandPattern) bool { return p.mayMatch(call.Input.Command) }):
		return nil
	default: // left alone, Claude Code would run what it takes for harmless, such as `docker ps`
		return object{"permissionDecision": "deny", "permissionDecisionReason": err.Error()}
	}
}

func (j judge) checkCommand(call hookCall) error {
	if j.AnyCommand {
		return nil
	}
	return j.Policy.Check(call.Input.Command, call.Dir)
}

// checkQuestion approves what the guard allows, such as a write to .npmrc, unless the user wants to be asked.
func (j judge) checkQuestion(call hookCall) error {
	var refusal error
	switch {
	case !writesFile(call.Tool):
		refusal = j.checkCommand(call)
	case !j.AnyWrite:
		refusal = j.Policy.CheckWrite(absolute(call.Input.file(), call.Dir))
	}
	if refusal == nil && j.needsPerson(call) {
		return errNeedsPerson
	}
	return refusal
}

// needsPerson reports whether Claude Code's question must be left to a person.
// In doubt it reports true, since Claude Code does not tell a hook why it asks.
func (j judge) needsPerson(call hookCall) bool {
	if call.Suggestions == nil || call.Mode == "plan" {
		return true
	}
	if writesFile(call.Tool) {
		return false
	}
	line := call.Input.Command
	// Claude Code asks before it removes a whole working folder or home folder, even with open permissions.
	removesMany := regexp.MustCompile(`\brmdir\b|\brm\b[^;&|\n]*(\s--?[a-z]*[rR]|[*$])`).MatchString(line)
	return line == "" || removesMany || slices.ContainsFunc(j.Asked, func(p commandPattern) bool { return p.mayOccurIn(line) })
}

func writesFile(tool string) bool { return slices.Contains(strings.Split(writeTools, "|"), tool) }

func absolute(path, dir string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
