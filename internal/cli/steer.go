package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/backlog"
	"hench/internal/control"
	"hench/internal/ui"

	"github.com/spf13/cobra"
)

func (a *App) steerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "steer [note] [folder]",
		Short: "Give a note to the agents of a run",
		Long: "The note reaches each agent that starts after you give it, until the run ends or you clear the note. " +
			"With no run going, the note is for the next run. A note with --task holds until that task lands.",
		Example: `  hench steer "leave the public API as it is"
  hench steer --task 7c1e0a52 "keep the old endpoint"
  hench steer            # list the notes
  hench steer --clear    # drop them`,
		Args: cobra.MaximumNArgs(2),
	}
	t := a.newTarget(cmd)
	drop := cmd.Flags().Bool("clear", false, "remove all the notes, or only those of --task or --run")
	task := cmd.Flags().String("task", "", "give the note only to the task with this `id`")
	asJSON := cmd.Flags().Bool("json", false, "list the notes as JSON")
	a.addBacklogFlags(cmd, cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, aimed := cmd.Context(), cmd.Flags().Changed("task")
		switch {
		case *drop && len(args) > 1:
			return exit.Refusef("--clear takes no note\nDrop the old notes first, and then give the new one.")
		case *drop || len(args) == 0:
			notes, err := t.findNotes(ctx, args, ifGiven(cmd.Flags(), "task", *task))
			if err != nil {
				return err
			}
			if *drop {
				t.dropNotes(notes)
				return nil
			}
			return t.listNotes(notes, *asJSON)
		case aimed:
			return t.steerTask(ctx, args[1:], *task, args[0])
		default:
			return t.steerRun(ctx, args[1:], args[0])
		}
	}
	return cmd
}

func (t *target) steerRun(ctx context.Context, rest []string, note string) error {
	run, err := t.find(ctx, rest)
	if errors.Is(err, errNoRun) || errors.Is(err, errUnfollowed) {
		err = t.board.Leave(note)
	} else if err == nil {
		if err = run.Steer(note); err == nil {
			t.Printf("The note goes into the next brief of run %s, and all its later ones. `hench steer --clear` drops it.\n", ui.ShortID(run.ID))
			return nil
		}
	}
	switch {
	case err != nil && !errors.Is(err, control.ErrEnded):
		return exit.Refuse(err)
	case t.fleet:
		t.Printf("The note waits for `hench-fleet attach`, or for the next run. `hench steer --clear` drops it.\n")
	default:
		t.Printf("No run is going, so the note is for all the briefs of the next one. `hench steer --clear` drops it.\n")
	}
	return nil
}

func (t *target) steerTask(ctx context.Context, rest []string, ref, note string) error {
	if err := t.open(ctx, rest); err != nil {
		return err
	}
	task, work, err := t.findTask(ctx, rest, ref)
	if err != nil {
		return err
	}
	if task.Status == backlog.Completed {
		return exit.Refusef("%q is completed, so no brief would take the note", task.Title)
	}
	if len(task.Children) > 0 {
		return exit.Refusef("%q has parts, and a note goes only to the task that it names\nName one of them; `hench task list` has their ids.", task.Title)
	}
	if err := t.board.Hold(work, note); err != nil {
		return exit.Refuse(err)
	}
	t.Printf("The note goes into the later briefs for %q, until that lands. `hench steer --clear` drops it.\n", task.Title)
	return nil
}

// findTask finds a task in the backlog of the one run that is going, or else in the project's backlog.
func (t *target) findTask(ctx context.Context, rest []string, ref string) (*backlog.Task, control.Work, error) {
	folder, tasks := folderIn(rest), t.tasks
	runs := slices.DeleteFunc(t.board.Runs(), func(run control.Run) bool { return !strings.HasPrefix(run.ID, t.id) })
	if len(runs) == 1 && tasks == "" {
		folder = runs[0].Dir
	}
	p, err := project.Open(ctx, folder, tasks, t.Console)
	if err != nil {
		return nil, control.Work{}, err
	}
	if len(runs) == 1 && tasks == "" {
		p.Tasks = runs[0].Tasks
	}
	b, err := p.OpenBacklog(project.ReadBacklog)
	if err != nil {
		return nil, control.Work{}, err
	}
	_, task, err := b.Find(ref)
	if err != nil {
		return nil, control.Work{}, exit.Refuse(err)
	}
	p.PinTasks(b)
	return task, control.Task(p.Prefix+p.Tasks, string(task.ID)), nil
}

// findNotes returns a task's steering notes. With a nil task it returns those of the run that --run names, or all.
func (t *target) findNotes(ctx context.Context, rest []string, task *string) ([]control.Note, error) {
	if err := t.open(ctx, rest); err != nil {
		return nil, err
	}
	wanted := func(n control.Note) bool { return strings.HasPrefix(n.Run(), t.id) }
	if task != nil {
		_, work, err := t.findTask(ctx, rest, *task)
		if err != nil {
			return nil, err
		}
		wanted = func(n control.Note) bool { return n.IsFor(work) }
	}
	notes := slices.DeleteFunc(t.board.Notes(), func(n control.Note) bool { return !wanted(n) })
	if len(notes) == 0 {
		t.Notef("There is no note.")
	}
	return notes, nil
}

func (t *target) dropNotes(notes []control.Note) {
	for _, note := range notes {
		if note.Drop() {
			t.Printf("dropped: %s\n", ui.OneLine(note.Text))
		}
	}
}

func (t *target) listNotes(notes []control.Note, asJSON bool) error {
	type listed struct {
		For  string `json:"for"`
		Text string `json:"text"`
	}
	all, runs := []listed{}, t.board.Runs()
	for _, note := range notes {
		all = append(all, listed{readerOf(note, runs), note.Text})
	}
	if asJSON {
		return t.PrintJSON(all)
	}
	for _, note := range all {
		t.Printf("%s: %s\n", note.For, ui.OneLine(note.Text))
	}
	return nil
}

// readerOf names the task or the run that a note is for.
func readerOf(note control.Note, going []control.Run) string {
	switch {
	case note.Task != "":
		return "task " + ui.OneLine(note.Task)
	case note.IsHeld():
		return "work with a question"
	case slices.ContainsFunc(going, func(run control.Run) bool { return run.ID == note.Run() }):
		return "run " + ui.ShortID(note.Run())
	default:
		return "next run"
	}
}
