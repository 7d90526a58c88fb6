package slot

import (
	"strings"
	"testing"
)

func TestAgentState(t *testing.T) {
	const state = ".claude/hook.log .claude/hook.log.1 .claude/logs/tools.json .claude/hooks/events.jsonl .claude/activity.txt .claude/hook-ran " +
		".claude/session-notes.md .claude/data/sessions/1.json .claude/settings.local.json .claude/hooks/state.json .claude/skills/a/run.log " +
		".claude/shell-snapshots/a.sh .codex/history.jsonl .gemini/tmp/a/chat.json web/.cursor/cache/index.db"
	const work = ".claude/commands/x.md .claude/commands/logs/show.md .claude/commands/session.md .claude/settings.json .claude/CLAUDE.md " +
		".claude/hooks/log.sh .claude/hooks/session_start.py .claude/skills/cache/data.csv .claude/.gitignore .codex/config.toml " +
		".cursor/rules/state.mdc .cursor/hooks.json .gemini/settings.json logs/a.log testdata/.claude/a.jsonl src/.claude"
	for list, want := range map[string]bool{state: true, work: false} {
		for name := range strings.FieldsSeq(list) {
			if got := isAgentState(name, nil); got != want {
				t.Errorf("isAgentState(%q) = %t", name, got)
			}
		}
	}
	if isAgentState(".claude/hooks/format", []byte("#!/bin/sh\n")) {
		t.Error("a script with no extension is taken for state")
	}
}
