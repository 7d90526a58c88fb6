//go:build unix

package main

import (
	"compress/gzip"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"hench/internal/fleet/temporal"
)

var saveHistories = flag.String("save-histories", "", "the `folder` to which the histories command writes what it has replayed")

// histories RUN replays every history of a run and of its long requests, and writes all that they hold to $WORK/histories.
func checkHistories(ts *testscript.TestScript, _ bool, args []string) {
	replayer := worker.NewWorkflowReplayer()
	temporal.Register(replayer)
	var all []byte
	var saved int
	for todo := []workflow.Execution{firstOf(ts, "hench-"+args[0])}; len(todo) > 0; todo = todo[1:] {
		h := historyOf(ts, todo[0])
		for _, e := range h.GetEvents() {
			if child := e.GetChildWorkflowExecutionStartedEventAttributes().GetWorkflowExecution(); child != nil {
				todo = append(todo, workflow.Execution{ID: child.GetWorkflowId(), RunID: child.GetRunId()})
			} else if next := e.GetWorkflowExecutionContinuedAsNewEventAttributes().GetNewExecutionRunId(); next != "" {
				todo = append(todo, workflow.Execution{ID: todo[0].ID, RunID: next})
				all = append(all, "\ncontinued as new\n"...)
			}
		}
		quiet := log.NewStructuredLogger(slog.New(slog.DiscardHandler))
		ts.Check(replayer.ReplayWorkflowHistoryWithOptions(quiet, h, worker.ReplayWorkflowHistoryOptions{OriginalExecution: todo[0]}))
		raw, err := proto.Marshal(h) // in which text is as it was sent
		ts.Check(err)
		if all = append(all, raw...); *saveHistories != "" && worthKeeping(h) {
			saved++
			ts.Check(save(filepath.Join(*saveHistories, fmt.Sprintf("%02d.json.gz", saved)), h))
		}
	}
	ts.Check(os.WriteFile(filepath.Join(ts.Getenv("WORK"), "histories"), all, 0o666))
}

func firstOf(ts *testscript.TestScript, id string) workflow.Execution {
	started := historyOf(ts, workflow.Execution{ID: id}).GetEvents()[0].GetWorkflowExecutionStartedEventAttributes()
	return workflow.Execution{ID: id, RunID: started.GetFirstExecutionRunId()}
}

func historyOf(ts *testscript.TestScript, of workflow.Execution) *history.History {
	h := &history.History{}
	for events := clusterOf(ts).server.Client.GetWorkflowHistory(context.Background(), of.ID, of.RunID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		e, err := events.Next()
		ts.Check(err)
		h.Events = append(h.Events, e)
	}
	return h
}

// worthKeeping is true of a run's history, and of a long request's that did not go smoothly.
func worthKeeping(h *history.History) bool {
	for _, e := range h.GetEvents() {
		if e.GetEventType() == enums.EVENT_TYPE_ACTIVITY_TASK_TIMED_OUT || e.GetEventType() == enums.EVENT_TYPE_WORKFLOW_EXECUTION_SIGNALED {
			return true
		}
	}
	return false
}

func save(path string, h *history.History) error {
	data, err := protojson.Marshal(h)
	file, createErr := os.Create(path)
	if err = errors.Join(err, createErr); err != nil {
		return err
	}
	packed := gzip.NewWriter(file)
	_, err = packed.Write(data)
	return errors.Join(err, packed.Close(), file.Close())
}
