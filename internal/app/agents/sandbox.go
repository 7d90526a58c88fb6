package agents

import (
	"fmt"
	"path/filepath"
	"slices"

	"hench/internal/agent"
	"hench/internal/git"
	"hench/internal/proc"
	"hench/internal/sandbox"
	"hench/internal/settings"
)

// Confined reports whether hench itself confines the writes of a run's processes.
func Confined(set *settings.Settings) bool { return set.Sandbox && proc.CanConfine() }

// Writable lists where the run's processes may write, or returns nil where they are not confined.
func (s *Set) Writable() []string { return s.WritableIn()(s.Project.Repo) }

// WritableIn returns Writable for any checkout, with further paths that exist. That function is safe for concurrent use.
func (s *Set) WritableIn(shared ...string) func(*git.Repo) []string {
	if !Confined(s.Settings) {
		return func(*git.Repo) []string { return nil }
	}
	spec := sandbox.Spec{AgentState: shared, Extra: s.Settings.AllowWrite}
	// Any task may ask for a review by either of the two reviewers.
	names := slices.DeleteFunc([]string{settings.Claude, settings.Codex}, func(name string) bool {
		return !proc.Installed(name) && s.Settings.AgentPaths[name] == "" && s.Settings.LLM.Vendors[name].Program == ""
	})
	for _, name := range append(names, s.Settings.AgentChain()...) {
		if made, err := s.get(name, "cli"); err == nil {
			spec.AgentState = append(spec.AgentState, made.Traits().State...)
		}
	}
	return func(repo *git.Repo) []string {
		spec := spec
		spec.Workspace, spec.GitDir, spec.CommonDir = repo.Root, repo.GitDir, repo.CommonDir
		return sandbox.Writable(spec)
	}
}

// needsOwnSandbox reports whether an agent must confine itself, and refuses one that then could do anything.
func (s *Set) needsOwnSandbox(a agent.Agent, access agent.Access) (bool, error) {
	if !s.Settings.Sandbox || Confined(s.Settings) || s.Scripted != nil {
		return false, nil
	}
	traits := a.Traits()
	if !traits.OwnSandbox && (access.Open || !traits.LimitsCommands) {
		return false, fmt.Errorf("%s would have open permissions, and nothing on this system can confine its writes\nTo accept that, give --sandbox=off.", a.Name())
	}
	return traits.OwnSandbox, nil
}

// writableOutside lists what an agent's own sandbox is to leave open, beside the folder that it works in.
func (s *Set) writableOutside(access agent.Access) []string {
	repo := s.Project.Repo
	spec := sandbox.Spec{Workspace: repo.Root, Extra: s.Settings.AllowWrite}
	if !access.ReadOnly {
		spec.GitDir, spec.CommonDir = repo.GitDir, repo.CommonDir
	}
	return slices.DeleteFunc(sandbox.Writable(spec), func(path string) bool { return path == filepath.Clean(repo.Root) })
}

// Confinement says what is in force for an agent.
func Confinement(set *settings.Settings, access agent.Access) string {
	switch {
	case !set.Sandbox:
		return "off; writes are not confined"
	case Confined(set):
		return "Landlock confines writes to the project, its git folder, temporary folders and caches"
	case access.Sandbox:
		return "the agent's own; gates and hooks are not confined"
	default:
		return "none on this system; the agent is held to its allowed commands"
	}
}
