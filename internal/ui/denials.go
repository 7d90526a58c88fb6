package ui

import (
	"path/filepath"
	"slices"
)

// denials lists the commands and the writes that an agent was denied.
func denials(commands, writes []string) []string {
	lines := slices.Clone(commands)
	for _, path := range writes {
		lines = append(lines, deniedWrite(path))
	}
	return lines
}

func deniedWrite(path string) string { return "a write to " + path }

func (v *View) deniedLines() []string {
	lines := bounded(v.Denied, func(command string) string { return Clip(command, 100) })
	lines = append(lines, bounded(v.DeniedWrites, deniedWrite)...)
	if len(lines) == 0 {
		return nil
	}
	if len(v.Denied) > 0 {
		lines = append(lines, "To allow a command, add its first words to the list hench.guard.allowedCommands in the settings.")
	}
	if slices.ContainsFunc(v.DeniedWrites, filepath.IsAbs) {
		lines = append(lines, "To allow writes outside the project, add their folder to the list hench.sandbox.allowWrite.")
	}
	return append(lines, "What the agent's own permission rules or mode forbid, or ask about, stays denied until you change those.")
}
