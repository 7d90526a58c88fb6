package run

import (
	"context"
	"fmt"

	"hench/internal/app/agents"
	"hench/internal/app/exit"
	"hench/internal/core"
)

// Gate is the gate that a run has chosen.
type Gate struct {
	Rule    core.Gate
	Command string // what the first piece of work must pass; empty if that skips the gate, or there is none yet
}

// ChooseGate reads a run's gate from its settings, or detects it.
// It is an error to have none, unless the first piece of work, whose saved settings are firstBlock, skips it.
func ChooseGate(ctx context.Context, set *agents.Set, firstBlock []byte) (Gate, error) {
	dir := set.Project.Layout.Root
	rule := core.Gate{Mode: core.GateBinding}
	for _, command := range []string{set.Settings.Gate, set.Settings.GateTemplate, set.Settings.TestCommand} {
		if command == "auto" {
			rule.Mode = core.GateAuto
		} else if command != "" {
			rule.Command = command
			break
		}
	}
	binding := rule.Mode == core.GateBinding
	command := rule.Command
	if command == "" {
		command = set.Project.DetectGate(ctx)
	}
	if binding {
		rule.Command = command
	}
	if set.Resolve(0, firstBlock).SkipTestGate.Value {
		return Gate{Rule: rule}, nil
	}
	chosen := Gate{Rule: rule, Command: command}
	if binding && rule.Command == "" {
		return chosen, exit.Refuse(noGate(dir))
	}
	return chosen, nil
}

func noGate(dir string) error {
	return fmt.Errorf("found no test command in %s, and work lands only when tests pass. Choose one of:\n"+
		"  --gate CMD        name the command (or save it: hench config gate CMD)\n"+
		"  --gate auto       for a new project: land work as untested until its first tests pass\n"+
		"  --skip-test-gate  land all work untested", dir)
}
