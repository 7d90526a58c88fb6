// Package guard decides which shell commands an agent may run, and which files it may write.
// It guards against accidents: an interpreter, a build tool or a script that it allows can do anything.
//
// The safe set is the commands that are allowed with no setting.
// An outward command is one that reaches beyond the slot, such as a push, a deployment or a request to another host.
//
// The guard knows the files that redirections, git and the common utilities name.
// It does not know other programs' options, such as `go build -o`, and
// `grep -r` or `git show` can still print a blocked file.
package guard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Policy is what one call of an agent may do. It can be passed to another process as JSON.
type Policy struct {
	// Root is the root of the slot.
	Root string `json:"root"`
	// Project is the project's folder inside Root. Empty means Root.
	Project string `json:"project,omitempty"`
	// Allowed lists further command prefixes, such as "docker compose".
	// A prefix that is in the safe set already adds nothing, so "npm" does not allow "npm publish".
	Allowed []string `json:"allowed,omitempty"`
	// Open allows every command. The rules for paths still hold.
	Open bool `json:"open,omitempty"`
	// Confined says that the system confines writes, so a command's paths need not be inside Root.
	Confined bool `json:"confined,omitempty"`
	// Writable lists the absolute paths that may be written besides Root and the temporary folders.
	Writable []string `json:"writable,omitempty"`
	// AllowOutside lets any path outside Root be written.
	AllowOutside bool `json:"allowOutside,omitempty"`
	// ReadOnly allows looking and running tests, but no change to the files in Root.
	ReadOnly bool `json:"readOnly,omitempty"`
	// UsersRepo says that Root is the user's own checkout, whose stashes, branches and git settings must stay.
	UsersRepo bool `json:"usersRepo,omitempty"`
	// Protected lists paths, absolute or from Project, that may not be written.
	Protected []string `json:"protected,omitempty"`
	// Blocked lists globs, from Project, that may be neither read nor written.
	Blocked []string `json:"blocked,omitempty"`
}

// Check judges a command line that starts in dir, and returns nil if it may run.
// The error's text is for the agent.
func (p Policy) Check(line, dir string) error {
	files, err := p.Files()
	if err != nil {
		return err
	}
	c := &checker{policy: p, files: files, open: p.Open, shell: newShell(absolute(files.project, cmp.Or(dir, ".")))}
	c.script(line)
	return c.err
}

// CheckWrite judges a tool's write to a file. A relative path starts from Project. The error's text is for the agent.
func (p Policy) CheckWrite(path string) error {
	files, err := p.Files()
	if err != nil {
		return err
	}
	_, err = files.Resolve(files.project, path, Write)
	return err
}

// Denial is the error for something that the policy forbids.
type Denial struct {
	Reason string // why, and what to do instead
	// Unlisted says that an entry in Policy.Allowed would lift the denial.
	Unlisted bool
}

func (d *Denial) Error() string { return d.Reason }

// Deny returns a Denial.
func Deny(format string, args ...any) error {
	return &Denial{Reason: readable(fmt.Sprintf(format, args...))}
}

// oneOf reports whether word is in a list with spaces between its items.
func oneOf(word, list string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}

func anyOf(words []string, list string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return oneOf(word, list) })
}

// first returns the first word, or "".
func first(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[0]
}

// rest returns all the words but the first.
func rest(words []string) []string { return words[min(1, len(words)):] }
