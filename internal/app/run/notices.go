package run

import (
	"fmt"

	"hench/internal/app/console"
	"hench/internal/engine"
	"hench/internal/journal"
	"hench/internal/slot"
	"hench/internal/ui"
)

// Notices tells the user things: through the journal once that is open, and at once before then.
// It is safe for concurrent use only once the journal is open.
type Notices struct {
	console    *console.Console
	journal    *journal.Journal
	shown      []journal.Event // from before the journal was open
	afterStart []journal.Event
}

// Tell gives the user a notice.
func (n *Notices) Tell(text string) { n.add(journal.Event{Kind: journal.Notice, Text: text}, text) }

// Warn gives the user a warning.
func (n *Notices) Warn(text string) {
	n.add(journal.Event{Kind: journal.Warning, Text: text}, "warning: "+text)
}

// tellOf gives the user an event with a text.
func (n *Notices) tellOf(event journal.Event) { n.add(event, event.Text) }

// tellOfPulls gives the user an event of a pulls.Manager.
// Before the run starts, an open pull request with no news goes only to the journal.
func (n *Notices) tellOfPulls(event journal.Event) {
	switch {
	case event.Kind == journal.Warning:
		n.Warn(event.Text)
	case event.Pull == nil:
		n.tellOf(event)
	case n.journal == nil && event.Pull.News == "" && event.Pull.NeedsUser == "" && event.Pull.State == journal.PullOpen:
		n.shown = append(n.shown, event)
	default:
		n.add(event, ui.DescribePull(event.Item.Title, *event.Pull))
	}
}

func (n *Notices) tellOfShelf(shelf slot.Shelf) {
	n.add(engine.Shelved(shelf), fmt.Sprintf("shelved as %s: %s", shelf.ID, ui.Clip(shelf.Title, 72)))
}

// add notes an event, for which the user sees line if the journal is not open yet.
func (n *Notices) add(event journal.Event, line string) {
	if n.journal != nil {
		n.journal.Add(event)
		return
	}
	n.shown = append(n.shown, event)
	n.console.Tell(line)
}

// addAfterStart holds a notice until the run has started.
func (n *Notices) addAfterStart(text string) {
	n.afterStart = append(n.afterStart, journal.Event{Kind: journal.Notice, Text: text})
}
