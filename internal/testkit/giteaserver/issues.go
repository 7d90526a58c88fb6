package giteaserver

import (
	"errors"
	"fmt"
	"net/http"

	sdk "code.gitea.io/sdk/gitea"

	"hench/internal/forge"
	"hench/internal/testkit/forgetest"
)

// OpenIssue implements [forgetest.Site].
func (s *Site) OpenIssue(as forgetest.Person, text forge.Text) (int, error) {
	issue, _, err := s.API(as).CreateIssue(s.owner, s.name, sdk.CreateIssueOption{Title: text.Title, Body: text.Body})
	if err != nil {
		return 0, err
	}
	return int(issue.Index), nil
}

// EditIssue implements [forgetest.Site]. It waits for the next second, so that
// Gitea can tell that the edit came before what follows.
func (s *Site) EditIssue(as forgetest.Person, number int, text forge.Text) error {
	issue, _, err := s.API(as).GetIssue(s.owner, s.name, int64(number))
	if err != nil {
		return err
	}
	edit := sdk.EditIssueOption{Title: text.Title}
	if text.Body != issue.Body {
		edit.Body = &text.Body
	}
	_, _, err = s.API(as).EditIssue(s.owner, s.name, int64(number), edit)
	forgetest.AwaitNextSecond()
	return err
}

// Label implements [forgetest.Site].
func (s *Site) Label(as forgetest.Person, number int, label string) error {
	id, err := s.labelID(label)
	if err == nil {
		_, _, err = s.API(as).AddIssueLabels(s.owner, s.name, int64(number), sdk.IssueLabelsOption{Labels: []int64{id}})
	}
	return err
}

// Unlabel implements [forgetest.Site].
func (s *Site) Unlabel(as forgetest.Person, number int, label string) error {
	id, err := s.labelID(label)
	if err == nil {
		_, err = s.API(as).DeleteIssueLabel(s.owner, s.name, int64(number), id)
	}
	return err
}

func (s *Site) labelID(name string) (int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.labels[name] == 0 {
		label, _, err := s.API(forgetest.Owner).CreateLabel(s.owner, s.name, sdk.CreateLabelOption{Name: name, Color: "#808080"})
		if err != nil {
			return 0, err
		}
		s.labels[name] = label.ID
	}
	return s.labels[name], nil
}

// Block implements [forgetest.Site].
func (s *Site) Block(number, blockedBy int) error { return s.BlockFrom(number, s, blockedBy) }

// BlockFrom has an issue wait for one in any repo.
func (s *Site) BlockFrom(number int, other *Site, blockedBy int) error {
	blocker := struct {
		Owner string `json:"owner"`
		Repo  string `json:"repo"`
		Index int    `json:"index"`
	}{other.owner, other.name, blockedBy}
	return s.call(forgetest.Owner, http.MethodPost, fmt.Sprintf("/issues/%d/dependencies", number), blocker, nil)
}

// AddSubIssue implements [forgetest.Site].
func (s *Site) AddSubIssue(int, int) error { return errors.ErrUnsupported }

// SetOpen implements [forgetest.Site].
func (s *Site) SetOpen(as forgetest.Person, number int, open bool) error {
	state := sdk.StateClosed
	if open {
		state = sdk.StateOpen
	}
	_, _, err := s.API(as).EditIssue(s.owner, s.name, int64(number), sdk.EditIssueOption{State: &state})
	return err
}

// Comment implements [forgetest.Site].
func (s *Site) Comment(as forgetest.Person, number int, body string) error {
	_, _, err := s.API(as).CreateIssueComment(s.owner, s.name, int64(number), sdk.CreateIssueCommentOption{Body: body})
	return err
}

// Thread implements [forgetest.Site].
func (s *Site) Thread(number int) (forgetest.Thread, error) {
	issue, _, err := s.API(forgetest.Owner).GetIssue(s.owner, s.name, int64(number))
	if err != nil {
		return forgetest.Thread{}, err
	}
	thread := forgetest.Thread{Number: number, Text: forge.Text{Title: issue.Title, Body: issue.Body}, State: forge.Open}
	if issue.State == sdk.StateClosed {
		thread.State = forge.Closed
	}
	if issue.PullRequest != nil {
		pull, err := s.currentPull(number)
		if err != nil {
			return thread, err
		}
		thread.Branch = pull.Head.Name
		thread.Base = pull.Base.Ref
		thread.Head = pull.Head.Sha
		if pull.HasMerged {
			thread.State = forge.Merged
		}
	}

	type event struct{ Type, Body string }
	events, err := allPages(func(page sdk.ListOptions) (events []event, err error) {
		err = s.call(forgetest.Owner, http.MethodGet, fmt.Sprintf("/issues/%d/timeline?page=%d&limit=%d", number, page.Page, page.PageSize), nil, &events)
		return events, err
	})
	for _, e := range events {
		switch e.Type {
		case "comment":
			thread.Comments = append(thread.Comments, e.Body)
		case "pull_scheduled_merge":
			thread.AutoMerge = true
		case "pull_cancel_scheduled_merge", "merge_pull":
			thread.AutoMerge = false
		}
	}
	return thread, err
}
