package brief

import (
	"slices"
	"strings"
	"testing"
)

func TestCodeKeepsToItsBudget(t *testing.T) {
	long := strings.Repeat("é", 20_000)
	got := Code(CodeInput{
		Files:    slices.Repeat([]File{{Path: "cart.go", Lines: slices.Repeat([]Line{{1, long}}, 12)}}, MaxFiles),
		Findings: slices.Repeat([]string{long}, 50), Guide: Guide{Name: "AGENTS.md", Text: long},
	})
	if len(got) > codeBudget || len(got) < codeBudget*3/4 || strings.ContainsRune(got, '\uFFFD') {
		t.Errorf("%d bytes:\n%s", len(got), got)
	}
	if strings.Count(got, "## cart.go") != MaxFiles || !strings.Contains(got, "The rest is left out") {
		t.Error(got)
	}
	if got := Code(CodeInput{}); got != "" {
		t.Errorf("with nothing to say: %q", got)
	}
}

func TestGuideFor(t *testing.T) {
	agents, claude := Guide{Name: "AGENTS.md", Text: "tabs"}, Guide{Name: "CLAUDE.md", Text: "spaces"}
	for _, tt := range []struct {
		agent  string
		guides []Guide
		want   string
	}{
		{"claude", []Guide{agents}, ""},
		{"claude", []Guide{agents, claude}, "AGENTS.md"},
		{"claude", []Guide{agents, {Name: "CLAUDE.md", Text: "See @AGENTS.md"}}, ""},
		{"claude", []Guide{agents, {Name: "CLAUDE.md", Text: "tabs"}}, ""},
		{"claude", []Guide{agents, {Name: "CLAUDE.md", Link: true}}, ""},
		{"codex", []Guide{agents, claude}, ""},
		{"codex", []Guide{claude}, "CLAUDE.md"},
		{"gemini", []Guide{agents, claude}, "AGENTS.md"},
		{"gemini", []Guide{{Name: "AGENTS.md", Link: true}, claude}, "CLAUDE.md"},
		{"openai-api", []Guide{claude}, ""},
		{"exec", []Guide{agents}, "AGENTS.md"},
		{"exec", nil, ""},
	} {
		if got := GuideFor(tt.agent, tt.guides).Name; got != tt.want {
			t.Errorf("GuideFor(%q, %v) = %q, want %q", tt.agent, tt.guides, got, tt.want)
		}
	}
}
