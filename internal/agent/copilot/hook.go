package copilot

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	"hench/internal/guard"
	"hench/internal/shell"
)

// hookFlag starts hench as a hook for Copilot. The path of a policy's file follows it.
const hookFlag = "--as-copilot-hook"

// writePlugin makes a plugin in dir, whose hook asks the guard about each shell command.
// Copilot's own rules will not do, since they cannot tell `make test` from `make deploy`.
func writePlugin(dir string, policy guard.Policy) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find hench for Copilot's hook: %w", err)
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return fmt.Errorf("write Copilot's plugin: %w", err)
	}
	type object = map[string]any
	hook := object{"type": "command", "bash": shell.Join(self, hookFlag, filepath.Join(dir, "policy.json"))}
	for name, content := range map[string]any{
		"plugin.json": object{"name": "hench-guard", "hooks": "hooks.json"},
		"hooks.json":  object{"version": 1, "hooks": object{"preToolUse": []object{hook}}},
		"policy.json": policy,
	} {
		data, err := json.Marshal(content)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), data, 0o600)
		}
		if err != nil {
			return fmt.Errorf("write Copilot's plugin: %w", err)
		}
	}
	return nil
}

// ServeIfHook answers one hook of Copilot's and exits, if this process was started for that.
// Call it early in main, and in the TestMain of tests that run the real CLI.
func ServeIfHook() {
	if len(os.Args) != 3 || os.Args[1] != hookFlag {
		return
	}
	if err := serveHook(os.Args[2], os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "hench cannot judge this command:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// serveHook answers one hook with the guard's verdict.
// It prints nothing for a tool other than the shell, which leaves the decision to Copilot's rules.
func serveHook(policyFile string, in io.Reader, out io.Writer) error {
	data, err := io.ReadAll(in)
	if err != nil {
		return fmt.Errorf("read the tool's call: %w", err)
	}
	call := gjson.ParseBytes(data)
	if call.Get("toolName").Str != "bash" {
		return nil
	}
	var policy guard.Policy
	if data, err = os.ReadFile(policyFile); err == nil {
		err = json.Unmarshal(data, &policy)
	}
	if err != nil {
		return fmt.Errorf("read the policy: %w", err)
	}
	answer := struct {
		Decision string `json:"permissionDecision"`
		Reason   string `json:"permissionDecisionReason,omitempty"`
	}{Decision: "allow"}
	// The arguments come as an object, or as a string that holds one.
	command := gjson.Get(call.Get("toolArgs").String(), "command").Str
	if err := policy.Check(command, call.Get("cwd").Str); err != nil {
		answer.Decision = "deny"
		answer.Reason = err.Error()
	}
	return json.NewEncoder(out).Encode(answer)
}
