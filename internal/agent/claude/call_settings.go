package claude

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"hench/internal/agent"
	"hench/internal/guard"
)

// writeSettings writes the settings of one call to a temporary file.
// If they were on the command line, a rule that names vite would make Claude Code match its own `pkill -f vite`.
func (a *Agent) writeSettings(req agent.Request) (path string, remove func(), err error) {
	if path, remove, err = agent.TempFile("settings.json", nil); err != nil {
		return "", nil, err
	}
	settings, err := a.callSettings(req, filepath.Join(filepath.Dir(path), "judge.json"))
	if err == nil {
		err = writeJSON(path, settings)
	}
	if err != nil {
		remove()
		return "", nil, err
	}
	return path, remove, nil
}

// callSettings merges hench's settings into those of the user's --settings.
// If the call needs a judge, it writes one to judgePath.
//
// Where hooks are switched off, a narrower list of commands replaces the judge. hench cannot see a policy that
// comes from a server or a device profile; if that disables hooks, most commands are denied.
func (a *Agent) callSettings(req agent.Request, judgePath string) (object, error) {
	settings, err := a.flagSettings(req.Dir)
	if err != nil {
		return nil, &agent.Error{
			Class: agent.Permanent, Message: fmt.Sprintf("read the --settings of %s: %v", name, err),
			Fix: "Correct it in hench.agentArgsOverride. A relative path starts from the agent's slot.",
		}
	}
	inForce, projectRules := a.savedSettings(req)
	merge(inForce, settings)
	merge(inForce, managedSettings())

	merge(settings, projectRules)
	merge(settings, stayInSlot())
	if req.RootAbove() != "" {
		merge(settings, wholeCheckout(req))
	}
	if req.Access.Sandbox {
		sandbox, err := parseSettings([]byte(sandboxSettings(req.Access)))
		if err != nil {
			return nil, fmt.Errorf("read the sandbox's settings: %w", err)
		}
		merge(settings, sandbox)
	}

	switch {
	case !a.needsJudge(req.Access):
	case a.Sets("--bare", "--safe-mode"), inForce["disableAllHooks"] == true, inForce["allowManagedHooksOnly"] == true:
		merge(settings, listedCommands(req.Guard()))
	default:
		hooks, err := judgeHooks(judgePath)
		if err != nil {
			return nil, err
		}
		merge(settings, object{"hooks": hooks})
		return settings, writeJSON(judgePath, a.judge(req, inForce))
	}
	return settings, nil
}

// judge returns the request's guard, extended by the commands that the user's own rules allow.
func (a *Agent) judge(req agent.Request, inForce object) judge {
	rules := rulesOf(inForce, "allow")
	for _, value := range a.flagValues("--allowedTools", "--allowed-tools") {
		rules = append(rules, rulesIn(value)...)
	}
	j := judge{
		Policy: req.Guard(), AnyCommand: req.Access.Open, AnyWrite: writesAnywhere(req.Access),
		Asked: commandPatterns(rulesOf(inForce, "ask")),
	}
	j.Policy.Protected = append(j.Policy.Protected, filepath.Join(j.Policy.Root, ".git")) // the one sensitive folder that is no part of the work
	for _, pattern := range commandPatterns(rules) {
		if start, ok := pattern.start(); ok {
			j.Policy.Allowed = append(slices.Clip(j.Policy.Allowed), start)
		} else {
			j.Patterns = append(j.Patterns, pattern)
		}
	}
	return j
}

// stayInSlot returns the settings that keep the work out of worktrees
// and remote machines, where hench would not find it.
// The hook stops a subagent whose own definition asks for a worktree.
func stayInSlot() object {
	const refuse = "echo 'This checkout is already set apart for the task. Work in it, without a worktree.' >&2; exit 2"
	return object{
		"permissions": object{"deny": []any{"EnterWorktree", "ExitWorktree", "Agent(isolation:*)"}},
		"hooks":       object{"WorktreeCreate": hook("", refuse)},
	}
}

// wholeCheckout returns the settings that open all of a monorepo to an agent that starts in one of its packages.
func wholeCheckout(req agent.Request) object {
	permissions := object{"additionalDirectories": []any{req.Root}}
	if !req.Access.ReadOnly {
		permissions["allow"] = []any{anchored("Edit(/**)", req.Root)}
	}
	return object{"permissions": permissions}
}

// listedCommands returns the allow rules that replace the guard where Claude Code runs no hooks.
func listedCommands(policy guard.Policy) object {
	rules := []any{}
	for _, command := range policy.Prefixes() {
		rules = append(rules, "Bash("+command+":*)")
	}
	return object{"permissions": object{"allow": rules}}
}

func writeJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("encode %s: %w", filepath.Base(path), err)
	}
	return os.WriteFile(path, data, 0o600)
}
