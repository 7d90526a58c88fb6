package cli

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

func (s *session) confined() bool { return s.settings.Sandbox && proc.CanConfine() }

// writable lists where the run's processes may write, or returns nil where they are not confined.
func (s *session) writable() []string { return s.writableIn()(s.project.repo) }

// writableIn returns writable for any checkout, with further paths that exist. That function is safe for concurrent use.
func (s *session) writableIn(shared ...string) func(*git.Repo) []string {
	if !s.confined() {
		return func(*git.Repo) []string { return nil }
	}
	spec := sandbox.Spec{AgentState: shared, Extra: s.settings.AllowWrite}
	// Any task may ask for a review by either of the two reviewers.
	names := slices.DeleteFunc([]string{settings.Claude, settings.Codex}, func(name string) bool {
		return !proc.Installed(name) && s.settings.AgentPaths[name] == "" && s.settings.LLM.Vendors[name].Program == ""
	})
	for _, name := range append(names, s.settings.AgentChain()...) {
		if made, err := s.agentFor(name, "cli"); err == nil {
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
func (s *session) needsOwnSandbox(a agent.Agent, access agent.Access) (bool, error) {
	if !s.settings.Sandbox || s.confined() || s.scripted != nil {
		return false, nil
	}
	traits := a.Traits()
	if !traits.OwnSandbox && (access.Open || !traits.LimitsCommands) {
		return false, fmt.Errorf("%s would have open permissions, and nothing on this system can confine its writes\nTo accept that, give --sandbox=off.", a.Name())
	}
	return traits.OwnSandbox, nil
}

// writableOutside lists what an agent's own sandbox is to leave open, beside the folder that it works in.
func (s *session) writableOutside(access agent.Access) []string {
	repo := s.project.repo
	spec := sandbox.Spec{Workspace: repo.Root, Extra: s.settings.AllowWrite}
	if !access.ReadOnly {
		spec.GitDir, spec.CommonDir = repo.GitDir, repo.CommonDir
	}
	return slices.DeleteFunc(sandbox.Writable(spec), func(path string) bool { return path == filepath.Clean(repo.Root) })
}

// confinement says what is in force for an agent.
func (s *session) confinement(access agent.Access) string {
	switch {
	case !s.settings.Sandbox:
		return "sandbox: off; writes are not confined"
	case s.confined():
		return "sandbox: Landlock confines writes to the project, its git folder, temporary folders and caches"
	case access.Sandbox:
		return "sandbox: the agent's own; gates and hooks are not confined"
	default:
		return "sandbox: none on this system; the agent is held to its allowed commands"
	}
}

func encloses(folder, path string) bool {
	rel, err := filepath.Rel(resolveLinks(folder), resolveLinks(path))
	return err == nil && filepath.IsLocal(rel)
}

func resolveLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
