package demo

import (
	"hench/internal/agent"
	"hench/internal/agent/scripted"
)

// The sample's objective, and when it counts as reached.
const (
	Objective = "Make slugs that are fit for a URL"
	StopWhen  = "slugs hold only small letters, digits and single dashes"
)

// GoalScript returns a script that does the sample's tasks as the steps of a goal.
// It makes the same mistake and weakens the same test as Script.
func GoalScript() func(agent.Request) scripted.Turn {
	tasks := steps()
	return func(req agent.Request) scripted.Turn {
		if req.Schema.Findings {
			return review(req.Prompt)
		}
		step, sound := work(tasks[0].Title, req.Prompt)
		step.Result.Stop = sound && len(tasks) == 1
		if sound && !step.Result.Stop {
			tasks = tasks[1:]
		}
		return step
	}
}
