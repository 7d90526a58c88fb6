package rex

import (
	"flag"
	"fmt"
	"os"
	"path"
	"strings"
	"testing"
	"unicode"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"hench/internal/backlog"
	"hench/internal/core"
)

func TestMain(m *testing.M) {
	// A fixed seed keeps runs alike; -rapid.seed on the command line still wins.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// drawItem returns a pending item in some person's style, with STATUS for its status word.
func drawItem(t *rapid.T, id, level, table string) string {
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "style") }
	word := func(s string) string { return fmt.Sprintf(pick(`"%s"`, "%s", "'%s'", "  %s  ", "%s # why"), s) }
	fields := rapid.Permutation([]string{
		"id: " + word(id), "level: " + word(level), "title: " + word("Status: pending"), "status: " + word("STATUS"),
		pick("", "# status: pending"), pick("", "tags: [a, b]", "tags:\n- a\n\n- b"),
		pick("", "description: |\n  status: pending\n\n  ---"), pick("", "extra:\n  status: pending", `extra: {"status":"pending"}`),
	}).Draw(t, "fields")
	text := pick("", byteOrderMark, "\n\n") + "---\n" + strings.Join(fields, "\n") + "\n---\n" +
		pick("", "\nstatus: pending\n---\n") + table + pick("", "\nAfter.\n")
	return strings.ReplaceAll(strings.TrimSuffix(text, pick("", "\n")), "\n", pick("\n", "\r\n"))
}

// drawTree returns epics of tasks, with STATUS in each file and <id> for the status in each row.
func drawTree(t *rapid.T) (content files, tasks []string) {
	content = files{}
	for e := range rapid.IntRange(1, 2).Draw(t, "epics") {
		epic := fmt.Sprint("e", e)
		var rows []string
		for n := range rapid.IntRange(1, 3).Draw(t, "tasks") {
			id := fmt.Sprint(epic, "t", n)
			name := "prd_tree/" + epic + "/" + id + ".md"
			content[name], tasks = drawItem(t, id, "task", ""), append(tasks, name)
			rows = append(rows, fmt.Sprintf("| [a | pending](./%s.md) | <%s> |", id, id))
		}
		content["prd_tree/"+epic+"/index.md"] = drawItem(t, epic, "epic", tableText(rows...))
	}
	return content, tasks
}

// fill gives the task in one file a status, and leaves all else pending.
func fill(template files, tasks []string, changed string, status backlog.Status) files {
	statusOf := func(name string) string {
		if name == changed {
			return string(status)
		}
		return "pending"
	}
	content := files{}
	for name, text := range template {
		for _, task := range tasks {
			text = strings.ReplaceAll(text, "<"+string(idOf(task))+">", statusOf(task))
		}
		content[name] = strings.Replace(text, "STATUS", statusOf(name), 1)
	}
	return content
}

func idOf(name string) core.ItemID { return core.ItemID(strings.TrimSuffix(path.Base(name), ".md")) }

func TestStatusChangesOnlyItsWord(outer *testing.T) {
	rapid.Check(outer, func(t *rapid.T) {
		template, tasks := drawTree(t)
		name := rapid.SampledFrom(tasks).Draw(t, "task")
		status := rapid.SampledFrom([]backlog.Status{backlog.Blocked, backlog.Failing, backlog.Cancelled}).Draw(t, "status")
		x := fixtureIn(t, outer.TempDir(), fill(template, tasks, "", ""))
		x.setStatus(idOf(name), status)
		x.wantDisk(fill(template, tasks, name, status))
		equal(t, x.task(idOf(name)).Status, status)
	})
}

func TestAnyTextReadsBack(outer *testing.T) {
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"\n---\n", "\r\n", `\n`, `\`, `"`, "'", " # ", ": ", "|", "](./a.md) | x |", "<&>", "\u2028", "\x1b", "null", "- ", "日本語",
	}))
	text := rapid.Map(rapid.SliceOfN(piece, 0, 4), func(parts []string) string { return strings.Join(parts, "") })
	stored := func(s string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsControl(r) && !strings.ContainsRune("\n\r\t", r) {
				return unicode.ReplacementChar
			}
			return r
		}, s)
	}
	rapid.Check(outer, func(t *rapid.T) {
		x := fixtureIn(t, outer.TempDir(), rapid.SampledFrom([]files{sampleTree(), {jsonFile: sampleJSON}}).Draw(t, "form"))
		title, other := text.Draw(t, "title")+"x", text.Draw(t, "other")
		x.add("f", backlog.Task{ID: "n", Title: title, Description: other, Criteria: []string{other, title}})
		x.update("a", backlog.Change{Title: &title, Description: &other, Criteria: &[]string{other, title}})
		for _, id := range []core.ItemID{"n", "a"} {
			x.setStatus(id, backlog.Blocked)
			got := x.task(id)
			equal(t, append([]string{got.Title, got.Description}, got.Criteria...), []string{stored(title), stored(other), stored(other), stored(title)})
		}
		if index := x.disk()[featurePath]; index != "" {
			equal(t, strings.Count(index, "\n"), strings.Count(sampleTree()[featurePath], "\n")+1)
			equal(t, strings.Count(index, ") | blocked |\n"), 2)
			equal(t, x.task("f").Body, "")
			x.must(yaml.Unmarshal([]byte(x.disk()[pathA]), &yaml.Node{}))
		}
	})
}
