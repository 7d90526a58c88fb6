package brief

import (
	"slices"
	"strings"
)

// Guide is a file of the project's instructions for agents.
type Guide struct {
	Name string
	Text string // empty if it may not be quoted
	Link bool   // the file is a symbolic link, usually to another guide
}

// GuideNames lists the files that may be guides, the most general first.
func GuideNames() []string { return []string{"AGENTS.md", "CLAUDE.md", "GEMINI.md"} }

// GuideFor returns the first of a project's guides that the agent does not load by itself, or the zero Guide.
func GuideFor(agent string, guides []Guide) Guide {
	var loaded Guide
	for _, name := range loadedBy(agent) {
		if i := slices.IndexFunc(guides, func(g Guide) bool { return g.Name == name }); i >= 0 {
			loaded = guides[i]
			break
		}
	}
	for _, g := range guides {
		if g.Name == loaded.Name || loaded.Link {
			break // any later guide is for another agent, or is the target of the link
		}
		if g.Text != "" && g.Text != loaded.Text && !strings.Contains(loaded.Text, "@"+g.Name) {
			return g
		}
	}
	return Guide{}
}

// loadedBy lists the guides that an agent looks for. It loads the first one that exists.
func loadedBy(agent string) []string {
	switch {
	case agent == "claude":
		return []string{"CLAUDE.md", "AGENTS.md"}
	case agent == "gemini":
		return []string{"GEMINI.md"}
	case slices.Contains([]string{"codex", "opencode", "copilot", "cursor", "pi"}, agent):
		return []string{"AGENTS.md"}
	case strings.HasSuffix(agent, "-api"):
		return []string{"AGENTS.md", "CLAUDE.md"}
	default:
		return nil
	}
}
