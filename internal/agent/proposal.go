package agent

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"hench/internal/core"
)

func tasksProperty() property {
	task := object([]property{
		{name: "key", schema: stringSchema}, {name: "title", schema: stringSchema}, {name: "description", schema: stringSchema},
		{name: "criteria", schema: listSchema}, {name: "depends_on", schema: listSchema},
		{name: "priority", schema: enum("critical", "high", "medium", "low")}, {name: "tier", schema: enum(core.Tiers()...)},
	}, true)
	return property{name: "tasks", schema: `{"type":"array","items":` + string(task) + `}`}
}

// parseProposal reads a planner's result. It requires only a list of tasks, or success set to false.
func parseProposal(fields gjson.Result) *core.Result {
	list, declined := fields.Get("tasks"), fields.Get("success").Type == gjson.False
	if list.Type == gjson.String && gjson.Valid(list.Str) {
		list = gjson.Parse(list.Str)
	}
	if !list.IsArray() && !declined {
		return nil
	}
	result := &core.Result{Success: !declined, Summary: fields.Get("summary").Str, Learnings: lenientList(fields.Get("key_learnings"))}
	list.ForEach(func(_, t gjson.Result) bool {
		if t.Type != gjson.Null {
			result.Tasks = append(result.Tasks, parseProposedTask(t))
		}
		return len(result.Tasks) <= core.MaxProposed // one more shows that there are too many
	})
	return result
}

func parseProposedTask(t gjson.Result) core.ProposedTask {
	word := func(name string) string { return strings.ToLower(strings.TrimSpace(t.Get(name).String())) }
	task := core.ProposedTask{
		Key: First(t, "key", "id").String(), Title: cmp.Or(t.Get("title").Str, t.Str), Description: t.Get("description").Str,
		Criteria: lenientList(First(t, "criteria", "acceptanceCriteria", "acceptance_criteria")),
		Priority: word("priority"), Tier: word("tier"),
	}
	for _, ref := range First(t, "depends_on", "dependsOn", "dependencies", "blockedBy", "blocked_by").Array() {
		task.DependsOn = append(task.DependsOn, ref.String()) // a number too
	}
	return task
}
