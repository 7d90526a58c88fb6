package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hench/internal/atomicfile"
	"hench/internal/goal"
	"hench/internal/proc"
	"hench/internal/report"
)

func (a *app) reportCommand() *cobra.Command {
	var scope report.Scope
	var since string
	var asMarkdown, asJSON, asHTML, open bool
	cmd := &cobra.Command{
		Use:   "report [folder]",
		Short: "Tell what needs you, what landed, and where the time and money went",
		Example: `  hench report                # the latest run
  hench report --open         # as a page, with a timeline, diffs and transcripts
  hench report --since 7d
  hench report --markdown | gh pr create --fill --body-file -`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			ctx := cmd.Context()
			if scope.Since, err = parseSince(since, a.clock.Now()); err != nil {
				return err
			}
			p, err := a.openRepoProject(ctx, args)
			if err != nil {
				return err
			}
			r, err := a.readReport(ctx, p, scope, cmd.Flags())
			switch {
			case err != nil:
				return err
			case asJSON:
				return a.printJSON(r)
			case asMarkdown:
				a.printf("%s", r.Markdown())
			case asHTML || open:
				page, err := a.reporter(p).Page(ctx, r)
				if err != nil {
					return err
				}
				if open {
					return a.openPage(ctx, filepath.Join(p.stateDir(), "report.html"), page)
				}
				_, err = a.stdout.Write(page)
				return err
			default:
				a.printf("%s", r.Text())
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&scope.Run, "run", "", "cover the run whose `id` starts so, or the whole of the goal with this name")
	flags.BoolVar(&scope.All, "all", false, "cover every run")
	flags.StringVar(&since, "since", "", "cover the runs that went on after this `time`: a day such as 2027-01-31, or a span such as 7d")
	flags.BoolVar(&asMarkdown, "markdown", false, "print Markdown, for a pull request's body")
	flags.BoolVar(&asJSON, "json", false, "print JSON, with every row")
	flags.BoolVar(&asHTML, "html", false, "print one self-contained page")
	flags.BoolVar(&open, "open", false, "show that page in the browser")
	a.addTasksFlag(flags)
	cmd.MarkFlagsMutuallyExclusive("run", "all", "since")
	cmd.MarkFlagsMutuallyExclusive("markdown", "json", "html")
	cmd.MarkFlagsMutuallyExclusive("markdown", "json", "open")
	return cmd
}

func (a *app) reporter(p *project) report.Reader {
	return report.Reader{Repo: p.repo, StateDir: p.stateDir(), Now: a.clock.Now()}
}

func (a *app) readReport(ctx context.Context, p *project, scope report.Scope, flags *pflag.FlagSet) (*report.Report, error) {
	// The backlog is the slowest part, so it is read beside the journals, and again only if they name a task file.
	var tasks reportedBacklog
	var reading sync.WaitGroup
	reading.Go(func() { tasks = a.readBacklogToReport(p, flags) })
	r, err := a.reporter(p).Read(ctx, scope)
	reading.Wait()
	if errors.Is(err, report.ErrNoSuchRun) {
		return nil, refusef("%w\n`hench report --all` lists the latest runs and goals.", err)
	}
	if err != nil {
		return nil, err
	}
	r.Project = filepath.Base(p.layout.Root)
	for _, q := range goal.OpenQuestions(p.repo) {
		need := report.QuestionNeed(q.Run, q.Text)
		need.Title = "Goal " + q.Run
		r.AddNeeds(need)
	}
	// The rest of the report still holds, but it must not say that nothing is needed.
	if err := tasks.addTo(r); err != nil && !errors.Is(err, errNoBacklog) {
		r.AddNeeds(report.Need{Kind: report.ToCheck, Title: "The backlog cannot be read, so its questions and stuck tasks are missing here", Digest: err.Error()})
	}
	return r, nil
}

func (a *app) openPage(ctx context.Context, path string, page []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := atomicfile.Write(path, page, 0o600); err != nil {
		return err
	}
	a.notef("The report is in %s", path)
	opener := []string{"xdg-open"}
	switch browser := os.Getenv("BROWSER"); {
	case browser != "":
		opener = []string{browser}
	case runtime.GOOS == "darwin":
		opener = []string{"open"}
	case runtime.GOOS == "windows":
		opener = []string{"rundll32", "url.dll,FileProtocolHandler"}
	}
	if err := (proc.Direct{}).Run(ctx, proc.Command{Args: append(opener, path)}); err != nil {
		return fmt.Errorf("open the report with %s: %w\nOpen the file yourself, or set BROWSER to a browser's program.", opener[0], err)
	}
	return nil
}
