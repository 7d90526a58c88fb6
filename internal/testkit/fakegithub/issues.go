package fakegithub

import (
	"slices"
	"time"

	"hench/internal/forge"
	"hench/internal/testkit/forgetest"
)

// thread is an issue or a pull request.
type thread struct {
	number int
	repo   string // empty for this one
	forge.Text
	author                   forgetest.Person
	created, updated, closed time.Time
	labels                   []string
	comments                 []*comment
	versions                 []version // of the body, oldest first; none until it is edited
	events                   []event
	blockedBy, subIssues     []*thread
	pull                     *pull // nil for an issue
}

func (t *thread) isOpen() bool { return t.closed.IsZero() }

func (t *thread) state() forge.PullState {
	switch {
	case t.isOpen():
		return forge.Open
	case t.pull != nil && t.pull.mergeCommit != "":
		return forge.Merged
	default:
		return forge.Closed
	}
}

type comment struct {
	id      int64
	author  forgetest.Person
	body    string
	created time.Time
}

type version struct {
	body            string
	edited, deleted time.Time
}

type event struct {
	id      int64
	thread  *thread
	kind    string // as REST names it
	actor   forgetest.Person
	created time.Time

	label    string
	from, to string // the titles
}

func (s *Site) record(t *thread, e event) {
	e.id = s.newID()
	e.thread = t
	e.created = s.now()
	t.events = append(t.events, e)
	s.events = append(s.events, e)
}

func (s *Site) thread(number int) (*thread, error) {
	if number < 1 || number > len(s.threads) {
		return nil, errNotFound
	}
	return s.threads[number-1], nil
}

// change makes a person's change to a thread.
func (s *Site) change(number int, apply func(*thread) error) error {
	defer s.lock()()
	t, err := s.thread(number)
	if err != nil {
		return err
	}
	return apply(t)
}

func (s *Site) newThread(as forgetest.Person, text forge.Text) *thread {
	t := &thread{number: len(s.threads) + 1, Text: text, author: as, created: s.now(), updated: s.now()}
	s.threads = append(s.threads, t)
	return t
}

// OpenIssue implements forgetest.Site.
func (s *Site) OpenIssue(as forgetest.Person, text forge.Text) (int, error) {
	defer s.lock()()
	return s.newThread(as, text).number, nil
}

// EditIssue implements forgetest.Site.
func (s *Site) EditIssue(as forgetest.Person, number int, text forge.Text) error {
	return s.change(number, func(t *thread) error { return s.edit(as, t, text) })
}

// maxBody is the most characters that GitHub takes in a body or a comment.
const maxBody = 65536

func checkBody(body string) error {
	if len([]rune(body)) > maxBody {
		return invalid("Body is too long (maximum is %d characters)", maxBody)
	}
	return nil
}

func (s *Site) edit(as forgetest.Person, t *thread, text forge.Text) error {
	if as != t.author && !canWrite(as) {
		return errForbidden
	}
	if err := checkBody(text.Body); err != nil {
		return err
	}
	if text.Title != t.Title {
		s.record(t, event{kind: "renamed", actor: as, from: t.Title, to: text.Title})
	}
	if text.Body != t.Body {
		if t.versions == nil {
			t.versions = []version{{body: t.Body, edited: t.created}}
		}
		// GitHub keeps the first version and the latest 99.
		if t.versions = append(t.versions, version{body: text.Body, edited: s.now()}); len(t.versions) > 100 {
			t.versions = slices.Delete(t.versions, 1, 2)
		}
	}
	t.Text = text
	t.updated = s.now()
	return nil
}

// DeleteVersion removes the text of one version of an issue's body from its
// history, as the author may. The first version has index 0.
func (s *Site) DeleteVersion(number, index int) error {
	return s.change(number, func(t *thread) error {
		t.versions[index].body = ""
		t.versions[index].deleted = s.now()
		return nil
	})
}

// Label implements forgetest.Site.
func (s *Site) Label(as forgetest.Person, number int, label string) error {
	return s.change(number, func(t *thread) error { return s.setLabel(as, t, label, true) })
}

// Unlabel implements forgetest.Site.
func (s *Site) Unlabel(as forgetest.Person, number int, label string) error {
	return s.change(number, func(t *thread) error { return s.setLabel(as, t, label, false) })
}

func (s *Site) setLabel(as forgetest.Person, t *thread, label string, on bool) error {
	switch {
	case !canTriage(as):
		return errForbidden
	case on == slices.Contains(t.labels, label):
		return nil
	case on:
		t.labels = append(t.labels, label)
		s.record(t, event{kind: "labeled", actor: as, label: label})
	default:
		t.labels = where(t.labels, func(name string) bool { return name != label })
		s.record(t, event{kind: "unlabeled", actor: as, label: label})
	}
	t.updated = s.now()
	return nil
}

// Block implements forgetest.Site. It does not change the issue's time of last
// update, since GitHub does not promise to.
func (s *Site) Block(number, blockedBy int) error {
	return s.relate(number, blockedBy, "blocked_by_added", func(t, other *thread) { t.blockedBy = append(t.blockedBy, other) })
}

// BlockByAnotherRepo makes an issue depend on an open issue in another repo.
func (s *Site) BlockByAnotherRepo(number int, by forge.IssueRef) error {
	return s.relate(number, number, "blocked_by_added", func(t, _ *thread) { t.blockedBy = append(t.blockedBy, &thread{number: by.Number, repo: by.Repo}) })
}

// Unblock undoes Block.
func (s *Site) Unblock(number, blockedBy int) error {
	return s.relate(number, blockedBy, "blocked_by_removed", func(t, other *thread) {
		t.blockedBy = where(t.blockedBy, func(blocker *thread) bool { return blocker != other })
	})
}

// AddSubIssue implements forgetest.Site.
func (s *Site) AddSubIssue(parent, child int) error {
	return s.relate(parent, child, "sub_issue_added", func(t, other *thread) { t.subIssues = append(t.subIssues, other) })
}

func (s *Site) relate(number, otherNumber int, kind string, apply func(t, other *thread)) error {
	return s.change(number, func(t *thread) error {
		other, err := s.thread(otherNumber)
		if err == nil {
			apply(t, other)
			s.record(t, event{kind: kind, actor: forgetest.Owner})
		}
		return err
	})
}

// SetOpen implements forgetest.Site.
func (s *Site) SetOpen(as forgetest.Person, number int, open bool) error {
	return s.change(number, func(t *thread) error { return s.setOpen(as, t, open) })
}

func (s *Site) setOpen(as forgetest.Person, t *thread, open bool) error {
	switch {
	case as != t.author && !canTriage(as):
		return errForbidden
	case !open:
		s.close(as, t)
	case t.isOpen():
	case t.pull != nil && (t.state() == forge.Merged || s.branches[t.pull.branch] == "" || s.branches[t.pull.base] == ""):
		return invalid("state cannot be changed")
	default:
		t.closed = time.Time{}
		t.updated = s.now()
		s.record(t, event{kind: "reopened", actor: as})
		return s.sync(as)
	}
	return nil
}

func (s *Site) close(as forgetest.Person, t *thread) {
	if !t.isOpen() {
		return
	}
	t.closed = s.now()
	t.updated = t.closed
	if t.pull != nil {
		t.pull.autoMerge = nil
	}
	s.record(t, event{kind: "closed", actor: as})
}

// Comment implements forgetest.Site.
func (s *Site) Comment(as forgetest.Person, number int, body string) error {
	return s.change(number, func(t *thread) error {
		_, err := s.comment(as, t, body)
		return err
	})
}

func (s *Site) comment(as forgetest.Person, t *thread, body string) (*comment, error) {
	if err := checkBody(body); err != nil {
		return nil, err
	}
	c := &comment{id: s.newID(), author: as, body: body, created: s.now()}
	t.comments = append(t.comments, c)
	t.updated = c.created
	return c, nil
}

// Thread implements forgetest.Site.
func (s *Site) Thread(number int) (shown forgetest.Thread, err error) {
	err = s.change(number, func(t *thread) error {
		shown = t.shown()
		return nil
	})
	return shown, err
}

func (t *thread) shown() forgetest.Thread {
	shown := forgetest.Thread{Number: t.number, Text: t.Text, State: t.state()}
	for _, c := range t.comments {
		shown.Comments = append(shown.Comments, c.body)
	}
	if t.pull != nil {
		shown.Branch = t.pull.branch
		shown.Base = t.pull.base
		shown.Head = t.pull.head
		shown.AutoMerge = t.pull.autoMerge != nil || t.pull.queued
	}
	return shown
}
