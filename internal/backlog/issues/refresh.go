package issues

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"time"

	"hench/internal/core"
	"hench/internal/forge"
	"hench/internal/markdown"
)

// Issue is an open issue with the label.
type Issue struct {
	Number     int              `json:"number"`
	URL        string           `json:"url"`
	Labels     []string         `json:"labels"`
	LabelledAt time.Time        `json:"labelledAt"`
	Reopened   bool             `json:"reopened,omitempty"`
	WaitsFor   []forge.IssueRef `json:"waitsFor,omitempty"`
	Activity   string           `json:"activity,omitempty"`
	Vetted
}

// Vetted is what an issue said when someone with write access labelled it.
type Vetted struct {
	Title    string   `json:"title,omitempty"`
	Body     string   `json:"body,omitempty"`
	Criteria []string `json:"criteria,omitempty"`
	Edited   bool     `json:"edited,omitempty"` // the issue now says something else
	// Refusal, if set, says why no text of the issue may reach an agent.
	Refusal string `json:"refusal,omitempty"`
	// Of is a digest of the issue's labelling and latest text. While it is unchanged, the issue is not vetted again.
	Of string `json:"of,omitempty"`
}

// ID returns the id of the issue's task.
func (i Issue) ID() core.ItemID { return core.ItemID(strconv.Itoa(i.Number)) }

// Refresh brings the snapshot up to date with the forge.
func (s *Store) Refresh(ctx context.Context, trust *forge.Trust) error {
	if _, err := s.Load(); err != nil {
		return err
	}
	listed, err := trust.Tracker.Issues(ctx, s.label)
	if err != nil {
		return fmt.Errorf("list the issues with the label %q: %w", s.label, err)
	}
	issues := make([]Issue, len(listed))
	for i, now := range listed {
		issues[i] = Issue{
			Number: now.Number, URL: now.URL, Labels: now.Labels, LabelledAt: now.LabelledAt.UTC(), Reopened: now.Reopened, WaitsFor: now.WaitsFor, Activity: now.Activity,
		}
		before, _ := s.Issue(issues[i].ID())
		if issues[i].Vetted, err = vet(ctx, trust, now, before); err != nil {
			return fmt.Errorf("read issue #%d: %w", now.Number, err)
		}
	}
	return s.save(issues)
}

// vet returns the text that an issue had when someone with write access labelled it.
// The last snapshot of the issue is in before.
func vet(ctx context.Context, trust *forge.Trust, now forge.Issue, before Issue) (Vetted, error) {
	of := fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%d %q %q", now.LabelledAt.Unix(), now.LabelledBy.Login, now.Text)))
	if before.Of == of {
		return before.Vetted, nil
	}
	switch can, err := trust.CanWrite(ctx, now.LabelledBy); {
	case err != nil:
		return Vetted{}, err
	case !can:
		return Vetted{Refusal: "was not labelled by someone with write access; have such a person read it and label it again"}, nil
	}
	text, err := trust.Tracker.TextWhenLabelled(ctx, now)
	switch unknown := errors.Is(err, forge.ErrTextUnknown); {
	case unknown && before.Refusal == "" && before.Of != "" && before.LabelledAt.Equal(now.LabelledAt):
		before.Of = of
		before.Edited = true
		return before.Vetted, nil
	case unknown: // only the issue's author and people with write access can have edited it
		if can, err := trust.CanWrite(ctx, now.Author); err != nil || !can {
			return Vetted{Of: of, Refusal: "may have been edited since it was labelled; read it, and label it again"}, err
		}
		text = now.Text
	case err != nil:
		return Vetted{}, err
	}
	page := markdown.Visible(text.Body)
	return Vetted{Of: of, Title: markdown.Line(text.Title), Body: page.Text, Criteria: page.Boxes, Edited: text != now.Text}, nil
}
