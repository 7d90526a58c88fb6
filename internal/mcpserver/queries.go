package mcpserver

import (
	"hench/internal/backlog"
)

type none struct{}

type byID struct {
	ID string `json:"id" jsonschema:"the item's id, or its start"`
}

func (s *server) addQueries() {
	addQuery(s, "get_prd_status", "Count the tasks by status, in all and for each epic.", s.status)
	addQuery(s, "get_next_task", "Get the task that a run would take next, or the reasons why none is ready.", nextTask)
	addQuery(s, "get_item", "Get one item in full, with its parents and children.", getItem)
	addQuery(s, "health", "List what is wrong with the backlog: unreadable files, unknown blockers, cycles, and stuck tasks.", checkHealth)
	addTool(s, Read, "get_capabilities", "Say what this server offers, and where the backlog's files are.", s.capabilities)
}

func addQuery[In, Out any](s *server, name, description string, call func(*backlog.View, In) (Out, error)) {
	addTool(s, Read, name, description, func(b *backlog.Backlog, in In) (out Out, err error) {
		v, err := b.View()
		if err != nil {
			return out, err
		}
		return call(v, in)
	})
}

type status struct {
	Title   string       `json:"title"`
	Overall counts       `json:"overall"`
	Epics   []epicStatus `json:"epics"`
}

type epicStatus struct {
	heading
	Stats counts `json:"stats"`
}

func (s *server) status(v *backlog.View, _ none) (status, error) {
	all := status{Title: s.Project, Epics: []epicStatus{}}
	all.Overall.add(v, v.Roots()...)
	for _, root := range v.Roots() {
		if !root.IsUnit() {
			epic := epicStatus{heading: headingOf(v, root)}
			epic.Stats.add(v, root)
			all.Epics = append(all.Epics, epic)
		}
	}
	return all, nil
}

type nextRequest struct {
	Tags []string `json:"tags,omitempty" jsonschema:"consider only tasks with one of these"`
}

type noneReady struct {
	Next    *item    `json:"next"` // always null
	Message string   `json:"message"`
	Waiting []string `json:"waiting,omitempty"`
}

func nextTask(v *backlog.View, in nextRequest) (any, error) {
	filter := backlog.Filter{Tags: in.Tags}
	if t := v.Next(filter); t != nil {
		return place(v, t), nil
	}
	return noneReady{Message: "No task is ready.", Waiting: v.Waiting(filter)}, nil
}

func getItem(v *backlog.View, in byID) (*placedItem, error) {
	t, err := v.Find(in.ID)
	if err != nil {
		return nil, err
	}
	return place(v, t), nil
}

type health struct {
	Healthy  bool              `json:"healthy"`
	Problems []backlog.Problem `json:"problems"`
	Stuck    []heading         `json:"stuck"`
	Ready    int               `json:"ready"`
	Waiting  []string          `json:"waiting,omitempty"`
}

func checkHealth(v *backlog.View, _ none) (health, error) {
	h := health{Problems: append([]backlog.Problem{}, v.Problems()...), Stuck: []heading{}, Waiting: v.Waiting(backlog.Filter{})}
	for _, t := range v.Units(backlog.Filter{}) {
		if v.Stuck(t) {
			h.Stuck = append(h.Stuck, headingOf(v, t))
		} else if v.IsReady(t) {
			h.Ready++
		}
	}
	h.Healthy = len(h.Problems) == 0 && len(h.Stuck) == 0
	return h, nil
}

type capabilities struct {
	Server  string   `json:"server"`
	Version string   `json:"version"`
	Paths   []string `json:"paths"`
	Tools   []string `json:"tools"`
	InRun   bool     `json:"inRun"`
}

func (s *server) capabilities(b *backlog.Backlog, _ none) (capabilities, error) {
	return capabilities{"hench", s.Version, b.Store.Paths(), s.tools, s.InRun}, nil
}
