package clean

import (
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	"hench/internal/backlog"
	"hench/internal/backlog/taskfile"
	"hench/internal/core"
)

// findOpenTasks finds the tasks that are open.
// A task of another project, branch or task file counts as open while it is on a ledger.
func (s *survey) findOpenTasks() error {
	closed, ownLedger := map[core.ItemID]bool{}, ""
	if s.backlog != nil {
		view, err := s.backlog.View()
		if err != nil {
			return err
		}
		s.readStatuses(view, view.Roots(), closed)
		ownLedger = s.backlog.Ledger.Dir
	}
	ledgers := []string{filepath.Join(s.StateDir(), "tasks")}
	for _, file := range entriesOf(filepath.Join(s.StateDir(), taskfile.StateFolder)) {
		ledgers = append(ledgers, filepath.Join(file.path, "tasks"))
	}
	for _, ledger := range ledgers {
		for _, entry := range entriesOf(ledger) {
			data, _ := os.ReadFile(entry.path) // the file is gone if its task has just landed
			// Ids repeat between task files, so a status speaks only for its own backlog's ledger.
			if id := core.ItemID(gjson.GetBytes(data, "task").Str); id != "" && (!closed[id] || filepath.Dir(entry.path) != ownLedger) {
				s.openTasks[id] = true
			}
		}
	}
	s.findOpenIssues()
	return nil
}

// readStatuses sorts the project's own tasks into open and closed.
func (s *survey) readStatuses(view *backlog.View, tasks []*backlog.Task, closed map[core.ItemID]bool) {
	for _, task := range tasks {
		closed[task.ID] = view.Status(task).Closed()
		s.openTasks[task.ID] = !closed[task.ID]
		s.readStatuses(view, task.Children, closed)
	}
}
