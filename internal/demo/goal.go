package demo

import (
	"strings"

	"hench/internal/agent"
	"hench/internal/agent/scripted"
)

// The sample's objective, and when it counts as reached.
const (
	Objective = "Make slugs that are fit for a URL"
	StopWhen  = "slugs hold only small letters, digits and single dashes"
)

// GoalScript returns a script that takes the sample's tasks as steps, with the same mistake on the way.
func GoalScript() func(agent.Request) scripted.Turn {
	tasks := steps()
	return func(req agent.Request) scripted.Turn {
		step := Script(agent.Request{Prompt: "Your task: " + tasks[0].Title + "\n" + req.Prompt})
		if mistaken := tasks[0].Title == punctuationTitle && !strings.Contains(req.Prompt, lostDigits); !mistaken {
			step.Result.Stop = len(tasks) == 1
			if !step.Result.Stop {
				tasks = tasks[1:]
			}
		}
		return step
	}
}
