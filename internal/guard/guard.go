// Package guard decides which shell commands an agent may run, and which files it may write.
// It guards against accidents: an interpreter that it allows can do anything.
package guard

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Policy is what one call of an agent may do. It can be passed to another process as JSON.
type Policy struct {
	// Root is the root of the slot.
	Root string `json:"root"`
	// Allowed lists further starts of commands, such as "docker compose".
	Allowed []string `json:"allowed,omitempty"`
	// Confined says that the system confines writes, so a command's paths need not be inside Root.
	Confined bool `json:"confined,omitempty"`
	// Writable lists the absolute paths that may be written besides Root and the temporary folders.
	Writable []string `json:"writable,omitempty"`
	// ReadOnly allows looking and running tests, but no change to the files in Root.
	ReadOnly bool `json:"readOnly,omitempty"`
}

// Check judges a command line that starts in dir. The error's text is for the agent.
func (p Policy) Check(line, _ string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return fmt.Errorf("The command is not valid for bash: %w", err)
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			continue
		}
		var words string
		for _, arg := range call.Args {
			words += arg.Lit() + " "
		}
		starts := func(start string) bool { return strings.HasPrefix(words, start+" ") }
		outward := []string{"git push", "npm publish", "ssh", "curl", "psql", "docker", "gh", "aws"}
		if i := slices.IndexFunc(outward, starts); i >= 0 && !slices.ContainsFunc(p.Allowed, starts) {
			return fmt.Errorf("%q reaches outside this checkout, so nothing was run. Do without it (setting: hench.guard.allowedCommands).", outward[i])
		}
	}
	return nil
}

// CheckWrite judges a tool's write to a file. A relative path starts from Root. The error's text is for the agent.
func (p Policy) CheckWrite(path string) error {
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.Root, path)
	}
	holds := func(dir string) bool {
		rel, err := filepath.Rel(dir, path)
		return err == nil && filepath.IsLocal(rel)
	}
	switch {
	case p.ReadOnly && holds(p.Root):
		return fmt.Errorf("%q may not be changed: this call only looks.", path)
	case holds(p.Root), holds(os.TempDir()), slices.ContainsFunc(p.Writable, holds):
		return nil
	}
	return fmt.Errorf("%q leads outside the checkout. Use a path inside %s.", path, p.Root)
}
