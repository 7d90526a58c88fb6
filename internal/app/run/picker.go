package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"hench/internal/app/console"
	"hench/internal/backlog"
	"hench/internal/ui"
)

const maxChoices = 20

// pickTask asks which task to start with. It returns nil if the user wants none.
func pickTask(ctx context.Context, con *console.Console, ready []*backlog.Task) (*backlog.Task, error) {
	shown := ready[:min(len(ready), maxChoices)]
	for i, task := range shown {
		con.Notef("%3d  %-8s  %s", i+1, task.Priority, ui.Clip(task.Title, 64))
	}
	if more := len(ready) - len(shown); more > 0 {
		con.Notef("     and %d more; see `hench task list`", more)
	}
	for {
		answer, err := console.Ask(ctx, con.In, con.Err, fmt.Sprintf("Which task? [1-%d, Enter for 1, q to quit] ", len(shown)))
		if errors.Is(err, io.EOF) || answer == "q" {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		if n, _ := strconv.Atoi(cmp.Or(answer, "1")); n >= 1 && n <= len(shown) {
			return shown[n-1], nil
		}
	}
}
