package rex

import (
	"os"
	"strings"
	"testing"
	"time"

	"hench/internal/backlog"
)

func TestLogRotatesAndCuts(t *testing.T) {
	old := `{"timestamp":"2001-01-01T00:00:00.000Z","event":"old","extra":1}` + "\n" + strings.Repeat("x", maxLogSize)
	x := newFixture(t, files{logFile: old})
	at := time.Date(2002, 1, 1, 0, 0, 0, 0, time.UTC)
	x.must(x.Log(backlog.LogEntry{Time: at, Event: "new", ItemID: "a", Detail: strings.Repeat("é", 2001)}))

	x.wantDisk(files{oldLogFile: old})
	data, err := os.ReadFile(x.file(logFile))
	x.must(err)
	detail := strings.Repeat("é", 2000) + "..."
	equal(t, string(data), `{"timestamp":"2002-01-01T00:00:00.000Z","event":"new","itemId":"a","detail":"`+detail+"\"}\n")
	entries, err := x.ReadLog()
	x.must(err)
	equal(t, entries, []backlog.LogEntry{{Time: at.AddDate(-1, 0, 0), Event: "old"}, {Time: at, Event: "new", ItemID: "a", Detail: detail}})
}

func TestWorkflow(t *testing.T) {
	for want, content := range map[string]files{
		"":     nil,
		"Own":  {"workflow.md": "Own"},
		"Base": {"n-dx_workflow.md": "Base", "workflow.md": "<!-- a\nb -->\n"},
		"Base\n\n## Project-Specific Rules\n\nx y <!--": {"n-dx_workflow.md": "Base", "workflow.md": "x <!-- a -->y <!--\n"},
	} {
		got, err := newFixture(t, content).Workflow()
		equal(t, err, nil)
		equal(t, got, want)
	}
}
