// Package goal is the source of work for `hench goal`: one objective, and the next small step toward it.
package goal

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"strings"

	"hench/internal/git"
)

// Names is all that differs between `hench goal` and `gnhf`. It is the program's name, and gives the rest.
type Names string

// The two sets of names.
const (
	Hench Names = "hench"
	Gnhf  Names = "gnhf"
)

// Branch is the branch of the run with the given id.
func (n Names) Branch(id string) git.Branch { return git.Branch(string(n) + "/" + id) }

// RunOf returns the id of the run that a branch belongs to, if it has the prefix.
func (n Names) RunOf(branch git.Branch) (id string, ok bool) {
	return strings.CutPrefix(string(branch), string(n)+"/")
}

// Folder is the program's folder, both in a project and in the user's home.
func (n Names) Folder() string { return "." + string(n) }

// Worktrees is the folder, beside a repo, that holds its runs' checkouts.
func (n Names) Worktrees(repoRoot string) string { return repoRoot + "-" + string(n) + "-worktrees" }

// RunID names the run for an objective, by gnhf's rule.
func RunID(objective string) string {
	// JavaScript lowers this one letter to two characters, and Go to one.
	lower := strings.ToLower(strings.ReplaceAll(objective, "İ", "i\u0307"))
	slug := strings.Join(strings.FieldsFunc(lower, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "-")
	sum := sha256.Sum256([]byte(objective))
	return fmt.Sprintf("%s-%x", strings.TrimRight(slug[:min(len(slug), 20)], "-"), sum[:3])
}

// RunID names this program's run for an objective. One with no Latin letter or digit has no slug,
// and hench's commands would take an id that starts with a dash for a flag.
func (n Names) RunID(objective string) string {
	id := RunID(objective)
	if n == Hench && strings.HasPrefix(id, "-") {
		return "goal" + id
	}
	return id
}

// Candidates yields an id, and then the ids to use while that is taken.
func Candidates(id string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for suffix, next := 1, id; suffix <= 100 && yield(next); suffix++ {
			next = fmt.Sprintf("%s-%d", id, suffix)
		}
	}
}
