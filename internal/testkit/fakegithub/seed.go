package fakegithub

import (
	"fmt"
	"strings"
	"time"

	"hench/internal/forge"
	"hench/internal/testkit/forgetest"
)

// SeedIssues opens issues that the owner has labelled a minute after opening them, and returns their numbers.
func (s *Site) SeedIssues(count int, label string) []int {
	defer s.lock()()
	var numbers []int
	for range count {
		number := len(s.threads) + 1
		t := s.newThread(forgetest.Owner, forge.Text{Title: fmt.Sprint("Issue ", number), Body: fmt.Sprint("The body of issue ", number)})
		t.created = t.created.Add(-time.Minute)
		_ = s.setLabel(forgetest.Owner, t, label, true) // The owner always has the right.
		numbers = append(numbers, number)
	}
	return numbers
}

// SeedPulls opens the developer's pull requests for the default branch, and
// returns their numbers. It makes that branch if there is none. Each pull
// request N is from the branch prefix+N, and adds three lines in N.txt.
func (s *Site) SeedPulls(count int, prefix string) ([]int, error) {
	defer s.lock()()
	var commits strings.Builder
	const commit = "commit refs/heads/%s\n%scommitter Seed <seed@example.com> 1700000000 +0000\ndata 5\nSeed\n%s"
	base := s.branches[defaultBranch]
	if base == "" {
		fmt.Fprintf(&commits, commit, defaultBranch, "mark :1\n", "\n")
		base = ":1"
	}
	var numbers []int
	for range count {
		t := s.newThread(forgetest.Developer, forge.Text{Title: "A change", Body: "What it does"})
		t.pull = &pull{branch: fmt.Sprint(prefix, t.number), base: defaultBranch}
		fmt.Fprintf(&commits, commit, t.pull.branch, "", fmt.Sprintf("from %s\nM 100644 inline %d.txt\ndata 6\na\nb\nc\n\n", base, t.number))
		numbers = append(numbers, t.number)
	}
	if _, err := s.git(commits.String(), "fast-import", "--quiet"); err != nil {
		return nil, err
	}
	return numbers, s.sync(forgetest.Developer)
}
