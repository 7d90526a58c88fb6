package pulls

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"hench/internal/core"
	"hench/internal/forge"
	"hench/internal/git"
	"hench/internal/journal"
)

// action is a call to the forge that is due. To make it twice is the same as once.
type action struct {
	Kind   actionKind `json:"kind"`
	Number int        `json:"number,omitempty"` // of the issue or the pull request that a comment is on
	// Marker is how a comment is found again.
	Marker string `json:"marker,omitempty"`
	Title  string `json:"title,omitempty"`
	Body   string `json:"body,omitempty"`
}

type actionKind string

const (
	openPull   actionKind = "open"
	retarget   actionKind = "retarget"
	autoMerge  actionKind = "auto-merge"
	setComment actionKind = "comment"
	closeIssue actionKind = "close-issue"
)

// markerStart begins each comment of hench's. The account does not tell, since it may be the reviewer's too.
const markerStart = "<!-- hench:"

// comment is added, or takes the place of the one with the same name.
func comment(number int, name, body string) action {
	return action{Kind: setComment, Number: number, Marker: markerStart + name + " -->", Body: body}
}

func isOwn(c forge.Comment) bool { return strings.HasPrefix(strings.TrimSpace(c.Body), markerStart) }

func issueNumber(id core.ItemID) int {
	number, _ := strconv.Atoi(string(id)) // the store has made the id from it
	return number
}

// doDue makes the calls that are due for a task on which the run has the claim. The claim goes with the last.
func (m *Manager) doDue(ctx context.Context, id core.ItemID) error {
	for {
		now := m.remote.state()
		rec := now.records[id]
		if !m.holds(rec) || len(rec.Due) == 0 {
			return nil
		}
		next := rec.Due[0]
		var opened forge.Pull
		var err error
		if !m.ReadOnly {
			opened, err = m.do(ctx, now, rec, next)
		}
		switch {
		case err == nil:
		case next.Kind == openPull, isOutage(err), ctx.Err() != nil:
			return fmt.Errorf("tell the forge of the work on %q: %w", rec.Title, err)
		default: // it would be refused for ever, as on an issue that is locked
			m.sayOnce(journal.Warning, "the forge refuses a call (%s) for %q: %v", next.Kind, rec.Title, err)
		}
		err = m.editHeld(ctx, id, func(rec *record) {
			if len(rec.Due) == 0 || rec.Due[0] != next {
				return
			}
			if rec.Due = rec.Due[1:]; len(rec.Due) == 0 {
				rec.Claim = nil
			}
			if opened.Number != 0 {
				rec.Pull.Number = opened.Number
				rec.Pull.URL = opened.URL
			}
		})
		if err != nil {
			return err
		}
		if now = m.remote.state(); opened.Number != 0 {
			m.tellOf(now, now.records[id], "opened")
		}
	}
}

// do also returns the pull request, if the action is to open one.
func (m *Manager) do(ctx context.Context, now remoteState, rec *record, a action) (opened forge.Pull, err error) {
	switch a.Kind {
	case setComment:
		return opened, m.setComment(ctx, a)
	case closeIssue:
		return opened, m.Forge.CloseIssue(ctx, a.Number)
	case autoMerge:
		return opened, m.Forge.SetAutoMerge(ctx, rec.Pull.Number, true)
	default:
	}

	p := rec.Pull
	at := now.placeAfter(p.Parent, p.Base)
	if at.tip == "" {
		at.branch = p.Base
	}
	if a.Kind == retarget {
		if current, err := m.Forge.Pull(ctx, p.Number); err != nil || current.Base == string(at.branch) {
			return opened, err
		}
		return opened, m.Forge.EditPull(ctx, p.Number, forge.PullEdit{Base: string(at.branch)})
	}
	if opened, err = m.findOpened(ctx, p); !errors.Is(err, forge.ErrNotFound) {
		return opened, err
	}
	return m.Forge.CreatePull(ctx, forge.NewPull{Text: forge.Text{Title: a.Title, Body: a.Body}, Branch: string(p.Branch), Base: string(at.branch)})
}

// findOpened returns the pull request that an earlier try has opened, or fails with forge.ErrNotFound.
func (m *Manager) findOpened(ctx context.Context, p *pull) (forge.Pull, error) {
	const clockSkew = 24 * time.Hour
	found, err := m.Forge.FindPull(ctx, string(p.Branch), p.Pushed.Add(-clockSkew))
	// An earlier pull request may have had a branch of the same name.
	if err == nil && found.State != forge.Open && !slices.Contains(p.Commits, git.Hash(found.Head)) && !found.Closed.After(p.Pushed) {
		return forge.Pull{}, forge.ErrNotFound
	}
	return found, err
}

func (m *Manager) setComment(ctx context.Context, a action) error {
	comments, err := m.Forge.Comments(ctx, a.Number)
	if err != nil {
		return err
	}
	body := a.Marker + "\n" + a.Body
	for _, c := range slices.DeleteFunc(comments, func(c forge.Comment) bool { return !strings.HasPrefix(c.Body, a.Marker) }) {
		// Anyone can write a marker. A workflow's token has no account, and writes as a bot.
		isOurs := c.Author.Bot
		if !isOurs {
			if isOurs, err = m.Trust.CanWrite(ctx, c.Author); err != nil {
				return err
			}
		}
		switch {
		case !isOurs:
		case strings.TrimSpace(c.Body) == strings.TrimSpace(body):
			return nil
		default:
			// Another account's run may have written it.
			if err := m.Forge.EditComment(ctx, c.ID, body); !errors.Is(err, forge.ErrDenied) {
				return err
			}
		}
	}
	return m.Forge.AddComment(ctx, a.Number, body)
}
