package cli

import (
	"fmt"

	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/gate"
)

// chooseGate fixes the gate for the run. It is an error to have none, unless the first piece of work skips it.
func (s *session) chooseGate() error {
	chosen := core.Gate{Mode: core.GateBinding}
	for _, command := range []string{s.settings.Gate, s.settings.GateTemplate, s.settings.TestCommand} {
		if command == "auto" {
			chosen.Mode = core.GateAuto
		} else if command != "" {
			chosen.Command = command
			break
		}
	}
	binding := chosen.Mode == core.GateBinding
	if binding && chosen.Command == "" {
		chosen.Command = gate.Detect(s.run.Dir)
	}
	s.state.Gate = chosen
	if s.resolve(0, s.firstBlock).SkipTestGate.Value {
		return nil
	}
	s.start.GateCommand = engine.GateCommand(chosen, s.run.Dir)
	if binding && chosen.Command == "" {
		return refuse(s.noGate())
	}
	return nil
}

func (s *session) noGate() error {
	return fmt.Errorf("found no test command in %s, and work lands only when tests pass. Choose one of:\n"+
		"  --gate CMD        name the command (or set hench.fullTestCommand)\n"+
		"  --gate auto       for a new project: land work as untested until its first tests pass\n"+
		"  --skip-test-gate  land all work untested", s.run.Dir)
}
