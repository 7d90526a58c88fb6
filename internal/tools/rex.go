package tools

import "context"

type (
	statusInput  struct{ Status, ResolutionType, ResolutionDetail string }
	logInput     struct{ Event, Detail string }
	subtaskInput struct{ Title, Description, Priority string }
)

func rexTools(backlog Backlog) []tool {
	return []tool{{
		name:        "rex_update_status",
		description: "Set the status of the current task. A completion takes effect once the project's tests have passed.",
		params: []param{
			{name: "status", Kind: text, need: required, About: "The new status.",
				Enum: []string{"pending", "in_progress", "completed", "deferred", "blocked", "failing"}},
			{name: "resolutionType", Kind: text, About: "How a completed task was resolved.",
				Enum: []string{"code-change", "config-override", "acknowledgment", "deferred", "unclassified"}},
			{name: "resolutionDetail", alias: "detail", Kind: text, About: "What was done, or what stands in the way."},
		},
		run: typed(func(_ context.Context, in statusInput) (string, error) {
			return backlog.SetStatus(in.Status, in.ResolutionType, in.ResolutionDetail)
		}),
	}, {
		name:        "rex_append_log",
		description: "Add an entry on the current task to the project's execution log.",
		params: []param{
			{name: "event", Kind: text, need: required, About: "A short name for what happened, such as decision_made."},
			{name: "detail", Kind: text, About: "What a later reader should know."},
		},
		run: typed(func(_ context.Context, in logInput) (string, error) {
			return "Logged " + in.Event + ".", backlog.Log(in.Event, in.Detail)
		}),
	}, {
		name:        "rex_add_subtask",
		description: "Add a subtask under the current task, for work that is left to do.",
		params: []param{
			{name: "title", Kind: text, need: required, About: "One line that says what to do."},
			{name: "description", Kind: text, About: "What whoever takes it needs to know."},
			{name: "priority", Kind: text, About: "How urgent it is.", Enum: []string{"critical", "high", "medium", "low"}},
		},
		run: typed(func(_ context.Context, in subtaskInput) (string, error) {
			id, err := backlog.AddSubtask(in.Title, in.Description, in.Priority)
			return "Added the subtask " + id + ".", err
		}),
	}}
}
