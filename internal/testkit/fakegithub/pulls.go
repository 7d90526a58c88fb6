package fakegithub

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"hench/internal/forge"
	"hench/internal/testkit/forgetest"
)

// pull is what a pull request has beyond an issue.
type pull struct {
	branch, base, head string
	fromFork           bool
	mergeCommit        string
	autoMerge          *autoMerge
	queued             bool
	reviews            []*review
}

type autoMerge struct {
	by     forgetest.Person
	method string
}

func (s *Site) pulls() []*thread {
	return where(s.threads, func(t *thread) bool { return t.pull != nil })
}

func (s *Site) openPulls() []*thread { return where(s.pulls(), (*thread).isOpen) }

// Pulls implements forgetest.Site.
func (s *Site) Pulls() ([]forgetest.Thread, error) {
	defer s.lock()()
	var shown []forgetest.Thread
	for _, t := range s.pulls() {
		shown = append(shown, t.shown())
	}
	return shown, nil
}

// changePull makes a person's change to a pull request.
func (s *Site) changePull(number int, apply func(*thread) error) error {
	return s.change(number, func(t *thread) error {
		if t.pull == nil {
			return errNotFound
		}
		return apply(t)
	})
}

func (s *Site) openPull(as forgetest.Person, request forge.NewPull) (*thread, error) {
	if !canWrite(as) {
		return nil, errForbidden
	}
	if err := checkBody(request.Body); err != nil {
		return nil, err
	}
	if err := s.checkBranches(request.Branch, request.Base); err != nil {
		return nil, err
	}
	t := s.newThread(as, request.Text)
	t.pull = &pull{branch: request.Branch, base: request.Base}
	return t, s.sync(as)
}

// checkBranches fails if no new pull request can be opened between two
// branches.
func (s *Site) checkBranches(branch, base string) error {
	switch {
	case s.branches[branch] == "" || s.branches[base] == "":
		return invalid("Validation Failed: the head or the base is invalid")
	case s.holds(s.branches[base], s.branches[branch]):
		return invalid("No commits between %s and %s", base, branch)
	case slices.ContainsFunc(s.openPulls(), func(t *thread) bool { return !t.pull.fromFork && t.pull.branch == branch && t.pull.base == base }):
		return invalid("A pull request already exists for %s:%s", forgetest.Owner, branch)
	}
	return nil
}

// OpenForkPull opens a stranger's pull request from a fork's branch, whose commit the repo holds.
func (s *Site) OpenForkPull(request forge.NewPull, commit string) (number int) {
	defer s.lock()()
	t := s.newThread(forgetest.Stranger, request.Text)
	t.pull = &pull{branch: request.Branch, base: request.Base, head: commit, fromFork: true}
	return t.number
}

// Enqueue puts a pull request in a merge queue that never moves.
func (s *Site) Enqueue(number int) error {
	return s.changePull(number, func(t *thread) error {
		t.pull.queued = true
		return nil
	})
}

// mergeState returns a pull request's mergeStateStatus, as far as the rules
// decide it. Conflicts are found only by a merge.
func (s *Site) mergeState(p *pull) string {
	required, protected := s.protections[p.base]
	results := s.results(p.head)
	switch {
	case protected && s.settings.UpToDate && !s.holds(p.head, s.branches[p.base]):
		return "BEHIND"
	case slices.ContainsFunc(required, func(name string) bool {
		return !slices.Contains([]string{"success", "neutral", "skipped"}, results[name])
	}):
		return "BLOCKED"
	case len(results) > 0 && rollup(results) != "SUCCESS":
		return "UNSTABLE"
	default:
		return "CLEAN"
	}
}

func (s *Site) rulesAllowMerge(p *pull) bool {
	state := s.mergeState(p)
	return state == "CLEAN" || state == "UNSTABLE"
}

// Merge implements forgetest.Site.
func (s *Site) Merge(as forgetest.Person, number int, how forgetest.MergeOptions) error {
	return s.changePull(number, func(t *thread) error { return s.merge(as, t, how) })
}

func (s *Site) merge(as forgetest.Person, t *thread, how forgetest.MergeOptions) error {
	p, base := t.pull, s.branches[t.pull.base]
	if !canWrite(as) {
		return errForbidden
	}
	if !t.isOpen() || !s.rulesAllowMerge(p) || s.settings.SquashOnly && !how.Squash {
		return invalid("Pull request %d is not mergeable: it is %s and %s", t.number, t.state(), s.mergeState(p))
	}
	tree, err := s.git("", "merge-tree", "--write-tree", base, p.head)
	if err != nil {
		return invalid("Pull request %d has conflicts: %v", t.number, err)
	}
	message := fmt.Sprintf("Merge pull request #%d from %s/%s\n\n%s", t.number, forgetest.Owner, p.branch, t.Title)
	parents := []string{"-p", base, "-p", p.head}
	if how.Squash {
		messages, err := s.git("", "log", "--reverse", "--format=%B", base+".."+p.head)
		if err != nil {
			return err
		}
		message = fmt.Sprintf("%s (#%d)\n\n%s", t.Title, t.number, messages)
		parents = parents[:2]
	}
	commit, err := s.git(message+"\n", append([]string{"commit-tree", tree}, parents...)...)
	if err != nil {
		return err
	}
	updates := fmt.Sprintf("update refs/heads/%s %s %s\n", p.base, commit, base)
	if how.DeleteBranch {
		updates += "delete refs/heads/" + p.branch + "\n"
		for _, stacked := range s.openPulls() {
			if stacked.pull.base == p.branch {
				stacked.pull.base = p.base
				stacked.updated = s.now()
			}
		}
	}
	if _, err := s.git(updates, "update-ref", "--stdin"); err != nil {
		return err
	}
	s.markMerged(as, t, commit)
	return s.sync(as)
}

func (s *Site) markMerged(as forgetest.Person, t *thread, commit string) {
	t.pull.mergeCommit = commit
	s.close(as, t)
	if t.pull.base == defaultBranch {
		s.closeNamed(as, t.Body)
	}
}

// closeNamed closes the issues that a text names after a closing keyword.
func (s *Site) closeNamed(as forgetest.Person, text string) {
	keyword := regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]+(?:#|GH-|` + fullName + `#|\S+/` + fullName + `/issues/)(\d+)\b`)
	for _, match := range keyword.FindAllStringSubmatch(text, -1) {
		number, _ := strconv.Atoi(match[1])
		if t, err := s.thread(number); err == nil {
			s.close(as, t)
		}
	}
}

// sync does what GitHub does once branches may have moved, or checks have ended.
func (s *Site) sync(as forgetest.Person) error {
	before := s.branches
	if err := s.readBranches(); err != nil {
		return err
	}
	if from, to := before[defaultBranch], s.branches[defaultBranch]; from != to && from != "" && to != "" {
		messages, err := s.git("", "log", "--format=%B", from+".."+to)
		if err != nil {
			return err
		}
		s.closeNamed(as, messages)
	}

	var updates strings.Builder
	for _, t := range s.openPulls() {
		p := t.pull
		head, base := s.branches[p.branch], s.branches[p.base]
		switch {
		case p.fromFork:
		case head == "" || base == "":
			// Deleting a base with a push closes its pull requests, and does
			// not retarget them.
			s.close(as, t)
		case head != p.head:
			p.head = head
			t.updated = s.now()
			fmt.Fprintf(&updates, "update refs/pull/%d/head %s\n", t.number, head)
			if before[p.branch] != "" && s.holds(base, head) {
				s.close(as, t)
			}
		case base != before[p.base] && s.holds(base, head):
			s.markMerged(as, t, head)
		}
	}
	if _, err := s.git(updates.String(), "update-ref", "--stdin"); err != nil {
		return err
	}

	for _, t := range s.openPulls() {
		if auto := t.pull.autoMerge; auto != nil && s.rulesAllowMerge(t.pull) {
			_ = s.merge(auto.by, t, forgetest.MergeOptions{Squash: auto.method == "SQUASH"}) // A pull request with a conflict goes on waiting.
		}
	}
	return nil
}
