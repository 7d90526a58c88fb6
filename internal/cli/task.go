package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hench/internal/backlog"
	"hench/internal/core"
)

func (a *app) taskCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "task",
		Short: "Add, list and edit the tasks of the backlog",
		Long: `  hench task add "Reject expired coupons" --priority high
  hench task list

Add, list and edit the tasks of the project's backlog. Wherever an id is asked
for, its start is enough.

The backlog is the Rex store, or a task file that --tasks names: a Markdown
checklist (plain, Spec Kit, Kiro or OpenSpec), a ralphex plan, ralph's prd.json,
ralphy's YAML, Task Master's tasks.json, a Backlog.md folder or a Beads export.
With no Rex store, one such file in its usual place is found without the flag.`,
	}
	cmd.AddCommand(a.taskAddCommand(), a.taskListCommand(), a.taskNextCommand(),
		a.taskShowCommand(), a.taskUpdateCommand(), a.taskLogCommand(), a.taskImportCommand())
	a.addTasksFlag(cmd.PersistentFlags())
	return cmd
}

// openTasks opens and reads the backlog of the project that rest names, and warns of its problems.
func (a *app) openTasks(ctx context.Context, rest []string, use backlogUse) (*backlog.Backlog, *backlog.View, error) {
	p, err := a.openProject(ctx, rest)
	if err != nil {
		return nil, nil, err
	}
	return a.viewBacklog(p, use)
}

func (a *app) viewBacklog(p *project, use backlogUse) (*backlog.Backlog, *backlog.View, error) {
	b, err := p.openBacklog(use)
	if err != nil {
		return nil, nil, err
	}
	v, err := b.View()
	if err != nil {
		return nil, nil, refuse(err)
	}
	for _, problem := range v.Problems() {
		a.warn(problem.String())
	}
	return b, v, nil
}

// refuseRequest gives a request that broke one of the backlog's rules the exit code of wrong usage.
func refuseRequest(err error) error {
	if _, broke := errors.AsType[*backlog.RequestError](err); broke {
		return refuse(err)
	}
	return err
}

// taskFields are the flags that add and update share.
type taskFields struct {
	description string
	criteria    []string
	priority    backlog.Priority
	tags        []string
	blockedBy   []string
}

func (f *taskFields) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.description, "description", "", "what to do, and why")
	flags.StringArrayVar(&f.criteria, "criteria", nil, "an acceptance criterion; repeat the flag for more")
	taskWordFlag(flags, &f.priority, "priority", backlog.Priorities())
	flags.StringSliceVar(&f.tags, "tags", nil, "tags, with commas between")
	flags.StringSliceVar(&f.blockedBy, "blocked-by", nil, "`ids` of the items that must be completed first")
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "blockedBy" { // Rex's spelling
			return "blocked-by"
		}
		return pflag.NormalizedName(name)
	})
}

func (f *taskFields) task() backlog.Task {
	return backlog.Task{
		Description: f.description,
		Criteria:    nonBlank[string](f.criteria),
		Priority:    f.priority,
		Tags:        nonBlank[string](f.tags),
		BlockedBy:   nonBlank[core.ItemID](f.blockedBy),
	}
}

func nonBlank[T ~string](values []string) []T {
	var kept []T
	for _, value := range values {
		if value = strings.TrimSpace(value); value != "" {
			kept = append(kept, T(value))
		}
	}
	return kept
}

// taskWord is a flag's value that must be one of Rex's words.
type taskWord[T ~string] struct {
	value *T
	words []T
}

func taskWordFlag[T ~string](flags *pflag.FlagSet, value *T, name string, words []T) {
	flags.Var(taskWord[T]{value, words}, name, "one of "+joinWords(words))
}

func (w taskWord[T]) String() string { return string(*w.value) }
func (w taskWord[T]) Type() string   { return "word" }

func (w taskWord[T]) Set(text string) error {
	if !slices.Contains(w.words, T(text)) {
		return fmt.Errorf("use one of %s", joinWords(w.words))
	}
	*w.value = T(text)
	return nil
}

func joinWords[T ~string](words []T) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, ", ")
}
