package agents

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"hench/internal/agent"
	"hench/internal/git"
	"hench/internal/proc"
	"hench/internal/sandbox"
	"hench/internal/settings"
)

// Confined reports whether hench itself confines the writes of a run's processes.
func Confined(set *settings.Settings) bool { return set.Sandbox && proc.CanConfine() }

// Writable lists where a process in the user's checkout may write. It returns nil if processes are not confined.
func (s *Set) Writable() []string { return s.WritableIn()(s.Project.Repo) }

// WritableIn returns a function that lists where a process in a given checkout may write. For a slot, only the Root of the repo is set.
// The function is safe for concurrent use.
func (s *Set) WritableIn() func(*git.Repo) []string {
	if !Confined(s.Settings) {
		return func(*git.Repo) []string { return nil }
	}
	spec := sandbox.Spec{Extra: s.allowedWrites()}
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
		spec.Workspace = repo.Root
		spec.GitDir = repo.GitDir
		spec.CommonDir = repo.CommonDir
		spec.UsersPython = repo.GitDir != ""
		return sandbox.Writable(spec)
	}
}

// needsOwnSandbox reports whether an agent must confine itself, because hench cannot confine it on this system.
// It refuses an agent that has no sandbox and may run any command.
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

// allowedWrites is hench.sandbox.allowWrite, with the paths that lead out of the checkout made absolute.
func (s *Set) allowedWrites() []string {
	paths := slices.Clone(s.Settings.AllowWrite)
	for i, path := range paths {
		if strings.HasPrefix(filepath.Clean(path), "..") {
			paths[i] = filepath.Join(s.Project.Repo.Root, path)
		}
	}
	return paths
}

// writableOutside lists what an agent's own sandbox is to leave open, beside the checkout that it works in.
func (s *Set) writableOutside() []string {
	repo := s.Project.Repo
	spec := sandbox.Spec{Workspace: repo.Root, Extra: s.allowedWrites(), UsersPython: s.Settings.LendsCheckout()}
	return slices.DeleteFunc(sandbox.Writable(spec), func(path string) bool { return path == filepath.Clean(repo.Root) })
}

// Confinement describes, for the user, what limits an agent's writes.
func Confinement(set *settings.Settings, access agent.Access) string {
	switch {
	case !set.Sandbox:
		return "off; writes are not confined"
	case Confined(set) && set.LendsCheckout():
		return "Landlock confines writes to the project, its git folder, temporary folders and caches"
	case Confined(set):
		return "Landlock confines writes to the agent's slot, temporary folders and caches"
	case access.Sandbox:
		return "the agent's own; gates and hooks are not confined"
	default:
		return "none on this system; the agent is held to its allowed commands"
	}
}
