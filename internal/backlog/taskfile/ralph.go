package taskfile

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"hench/internal/backlog"
)

// readRalph reads a prd.json. Unless its stories state their dependencies, priority is the order of building.
func (d *document) readRalph(top *record) {
	d.format = format{name: "ralph prd.json", add: d.addStory, keys: keys{title: "title", description: "description", criteria: "acceptanceCriteria"}}
	d.notes = []string{top.text("description")}
	stories := top.objects("userStories")
	stated := anyHas(stories, "dependsOn")
	if stated { // otherwise the first dependsOn would undo the order of all the other stories
		d.keys.blockedBy = "dependsOn"
	}
	priorities := make(map[*item]float64, len(stories))
	for _, r := range stories {
		if it := d.newRecord(r); it != nil {
			it.Body, priorities[it] = r.others("id", "title", "description", "acceptanceCriteria", "priority", "dependsOn", "passes"), storyPriority(r)
			d.readFlag(it, "passes")
		}
	}
	ranked := d.rank(func(a, b *item) int { return cmp.Compare(priorities[a], priorities[b]) })
	for i, it := range ranked {
		switch {
		case !stated:
			it.Stage = i + 1
		case i > 0 && priorities[it] == priorities[ranked[i-1]]:
			it.Priority = ranked[i-1].Priority
		case priorities[ranked[0]] != priorities[ranked[len(ranked)-1]]:
			it.Priority = backlog.Priorities()[1+3*i/len(ranked)] // high, medium or low, by thirds
		}
	}
}

// storyPriority also takes "P1" and the words that people write there. A story with none goes last.
func storyPriority(r *record) float64 {
	text := strings.ToLower(r.text("priority"))
	if number, err := strconv.ParseFloat(strings.TrimPrefix(text, "p"), 64); err == nil {
		return number
	}
	for i, word := range backlog.Priorities() {
		if text == string(word) {
			return float64(i)
		}
	}
	return math.Inf(1)
}

func (d *document) addStory(_ *item, t backlog.Task) (splice, error) {
	priority := 0.0
	for _, it := range d.items {
		if p := storyPriority(it.record); !math.IsInf(p, 0) && p > priority {
			priority = p
		}
	}
	entries := []newEntry{
		{"id", d.nextID()}, {"title", literal(t.Title)}, {"description", literal(t.Description)},
		{"acceptanceCriteria", literal(t.Criteria)},
	}
	last := d.items[len(d.items)-1]
	if last.record.has("priority") {
		entries = append(entries, newEntry{"priority", fmt.Sprint(math.Floor(priority) + 1)})
	}
	if d.keys.blockedBy != "" {
		entries = append(entries, newEntry{"dependsOn", d.idList(t.BlockedBy)})
	}
	return addAfter(last, append(entries, newEntry{"passes", "false"})), nil
}
