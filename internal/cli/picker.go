package cli

import (
	"bufio"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/term"

	"hench/internal/backlog"
	"hench/internal/ui"
)

const maxChoices = 20

// interactive reports whether there is a person to ask.
func (a *app) interactive() bool { return isTerminal(a.stdin) && isTerminal(a.stderr) }

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// pickTask asks which task to start with. It returns nil if the user wants none.
func (a *app) pickTask(ready []*backlog.Task) (*backlog.Task, error) {
	shown := ready[:min(len(ready), maxChoices)]
	for i, task := range shown {
		a.notef("%3d  %-8s  %s", i+1, task.Priority, ui.Clip(task.Title, 64))
	}
	if more := len(ready) - len(shown); more > 0 {
		a.notef("     and %d more; see `hench task list`", more)
	}
	for answers := bufio.NewScanner(a.stdin); ; {
		_, _ = fmt.Fprintf(a.stderr, "Which task? [1-%d, Enter for 1, q to quit] ", len(shown))
		if !answers.Scan() {
			return nil, answers.Err()
		}
		switch answer := strings.ToLower(strings.TrimSpace(answers.Text())); answer {
		case "":
			return shown[0], nil
		case "q", "quit":
			return nil, nil //nolint:nilnil // no task is an answer
		default:
			if n, err := strconv.Atoi(answer); err == nil && n >= 1 && n <= len(shown) {
				return shown[n-1], nil
			}
		}
	}
}
