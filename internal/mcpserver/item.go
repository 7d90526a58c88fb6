package mcpserver

import (
	"encoding/json"
	"slices"

	"hench/internal/backlog"
	"hench/internal/core"
)

// heading is the short form of an item, in lists of parents and children.
type heading struct {
	ID     core.ItemID    `json:"id"`
	Title  string         `json:"title"`
	Level  backlog.Level  `json:"level"`
	Status backlog.Status `json:"status"`
}

func headingOf(v *backlog.View, t *backlog.Task) heading {
	return heading{t.ID, t.Title, t.Level, v.Status(t)}
}

// item is a task, with the field names that Rex uses.
type item struct {
	heading
	Priority      backlog.Priority `json:"priority"`
	Description   string           `json:"description,omitempty"`
	Body          string           `json:"body,omitempty"`
	Criteria      []string         `json:"acceptanceCriteria,omitempty"`
	Tags          []string         `json:"tags,omitempty"`
	BlockedBy     []core.ItemID    `json:"blockedBy,omitempty"`
	FailureReason string           `json:"failureReason,omitempty"`
	Run           json.RawMessage  `json:"run,omitempty"`
}

func itemOf(v *backlog.View, t *backlog.Task) item {
	return item{headingOf(v, t), t.Priority, t.Description, t.Body, t.Criteria, t.Tags, t.BlockedBy, t.FailureReason, t.Run}
}

// placedItem is an item with its parents and its children.
type placedItem struct {
	Item struct {
		item
		Children []heading `json:"children,omitempty"` // an epic's children in full would flood an agent's context
	} `json:"item"`
	Parents     []heading `json:"parentChain"` // outermost first
	WhyNotReady string    `json:"whyNotReady,omitempty"`
}

func place(v *backlog.View, t *backlog.Task) *placedItem {
	p := &placedItem{Parents: []heading{}, WhyNotReady: v.WhyNotReady(t)}
	p.Item.item = itemOf(v, t)
	for _, child := range t.Children {
		p.Item.Children = append(p.Item.Children, headingOf(v, child))
	}
	for parent := t.Parent; parent != nil; parent = parent.Parent {
		p.Parents = append(p.Parents, headingOf(v, parent))
	}
	slices.Reverse(p.Parents)
	return p
}

// treeItem is an item with all its descendants.
type treeItem struct {
	item
	Children []treeItem `json:"children,omitempty"`
}

func treeItems(v *backlog.View, tasks []*backlog.Task) []treeItem {
	all := make([]treeItem, len(tasks))
	for i, t := range tasks {
		all[i] = treeItem{itemOf(v, t), treeItems(v, t.Children)}
	}
	return all
}

// counts tallies tasks and subtasks.
type counts struct {
	Total      int `json:"total"`
	Completed  int `json:"completed"`
	InProgress int `json:"inProgress"`
	Pending    int `json:"pending"`
	Failing    int `json:"failing"`
	Deferred   int `json:"deferred"`
	Blocked    int `json:"blocked"`
	Cancelled  int `json:"cancelled"`
}

func (c *counts) add(v *backlog.View, tasks ...*backlog.Task) {
	for _, t := range tasks {
		if count := c.of(v.Status(t)); count != nil && t.IsUnit() {
			*count++
			c.Total++
		}
		c.add(v, t.Children...)
	}
}

func (c *counts) of(status backlog.Status) *int {
	return map[backlog.Status]*int{
		backlog.Completed: &c.Completed, backlog.InProgress: &c.InProgress, backlog.Pending: &c.Pending, backlog.Failing: &c.Failing,
		backlog.Deferred: &c.Deferred, backlog.Blocked: &c.Blocked, backlog.Cancelled: &c.Cancelled,
	}[status]
}
