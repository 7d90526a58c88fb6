package temporal

import (
	"compress/gzip"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
)

// TestReplay holds the workflows, and core.Step, to the histories of a run that lost a worker and its server.
// A change that fails it breaks the runs that are going when workers are upgraded. CONTRIBUTING.md says what to do then.
func TestReplay(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.json.gz")
	if len(paths) == 0 {
		t.Fatal("no histories")
	}
	replayer := worker.NewWorkflowReplayer()
	Register(replayer)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			check := func(err error) {
				if t.Helper(); err != nil {
					t.Fatal(err)
				}
			}
			file, err := os.Open(path)
			check(err)
			defer file.Close()
			text, err := gzip.NewReader(file)
			check(err)
			history, err := client.HistoryFromJSON(text, client.HistoryJSONOptions{})
			check(err)
			check(replayer.ReplayWorkflowHistory(log.NewStructuredLogger(slog.New(slog.DiscardHandler)), history))
		})
	}
}
