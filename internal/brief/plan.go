package brief

import (
	"encoding/json"

	"hench/internal/core"
)

// MaxIdea is how many characters of an idea or a specification a planner is given.
const MaxIdea = 200_000

// maxOpenTitles bounds the list of tasks that a planner must not propose again.
const maxOpenTitles = 200

// PlanInput is everything that a planner's prompt holds.
type PlanInput struct {
	Idea   string
	Parent string   // the title of the item that the tasks go under, if it is there already
	Open   []string // the titles of the backlog's open tasks

	// Refused holds the tasks of the planner's last answer, if that answer had Faults.
	Refused []core.ProposedTask
	Faults  []string
}

// Plan returns the prompt that asks for tasks.
func Plan(in PlanInput) string {
	var moreOpen int
	in.Open, moreOpen = head(in.Open, maxOpenTitles)
	answer, _ := json.Marshal(in.Refused)
	return render("plan.tmpl", struct {
		PlanInput
		MaxTasks, MoreOpen int
		Answer             string
	}{in, core.MaxProposed, moreOpen, string(answer)})
}
