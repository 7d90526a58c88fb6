package engine

import (
	"context"
	"errors"

	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// shelve saves the work in the checkout, and takes it out unless keep is set.
func (j *job) shelve(ctx context.Context, keep bool, why core.Outcome) error {
	if j.Attempt == nil {
		return nil
	}
	if pushed := j.Work.Pushed; pushed != "" && !keep {
		j.Journal.Warn("the agent pushed " + pushed.Short() + ", which has not landed; it is still on the remote")
	}
	var shelves []workspace.Shelf
	var err error
	switch label := j.label(string(why)); {
	case j.Entry.Shelf.Ref != "" && keep:
	case j.Entry.Shelf.Ref != "": // the work is in no checkout
		var shelf workspace.Shelf
		if shelf, err = workspace.Park(ctx, j.Workspace.Repo, j.Work, label); err == nil {
			shelves, j.Work, err = append(shelves, shelf), workspace.Work{}, j.leaveQueue(ctx)
		}
	case j.site == nil || j.Pool != nil && j.mark.Tip == "":
	case keep:
		var shelf workspace.Shelf
		if shelf, err = j.site.ws.Shelve(ctx, j.Work, label); err == nil {
			shelves = append(shelves, shelf)
		}
	case j.site.away && !j.Work.Changed: // what is there is the user's
	default:
		if err = j.comeBack(ctx); err != nil {
			j.Journal.Warn(err.Error())
		}
		if shelves, err = j.site.ws.Discard(ctx, j.Work, label); err == nil {
			j.Work = workspace.Work{}
			err = j.vacate()
		}
	}
	if !keep {
		j.MustFix, j.Rounds = nil, nil
	}
	j.reportShelves(shelves)
	if len(shelves) == 0 || j.Record == nil {
		return err
	}
	a, record := j.Attempt, j.Record
	if !a.GateOnly || why.Failed() { // with no verdict, the earlier work may be tested again
		j.Shelf = shelves[0]
		j.Shelf.Attempt = a.ID
	}
	a.Shelf, record.Shelf = shelves[0].ID, shelves[0].ID
	if record.Status != journal.Running {
		err = errors.Join(err, j.Records.Save(record))
	}
	return err
}

func (j *job) label(reason string) workspace.Label {
	a := j.Attempt
	return workspace.Label{Title: a.Item.Title, Reason: reason, Item: a.Item.ID, Attempt: a.ID}
}

func (j *job) reportShelves(shelves []workspace.Shelf) {
	if j.errand != nil {
		j.errand.Shelves = append(j.errand.Shelves, shelves...)
	}
	for _, shelf := range shelves {
		if j.isNews(shelf.Ref) {
			j.log(Shelved(shelf))
		}
	}
}

// Shelved returns the event that tells of a shelf.
func Shelved(shelf workspace.Shelf) journal.Event {
	text := shelf.Reason
	if shelf.Submodule != "" {
		text += "; it is on the shelf of the submodule " + shelf.Submodule
	}
	return journal.Event{Kind: journal.Shelved, Item: core.Item{ID: shelf.Item, Title: shelf.Title}, Shelf: shelf.ID, Text: text}
}
