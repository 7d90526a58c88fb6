package run

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"hench/internal/app/project"
	"hench/internal/brief"
	"hench/internal/engine"
	"hench/internal/rank"
	"hench/internal/secret"
)

// indexTimeout is how long after a run's start its briefs may wait for the first indexing of the code.
const indexTimeout = 15 * time.Second

// CodeContext writes what a run's briefs say about the code. Its failures are only warnings.
type CodeContext struct {
	index    *rank.Index
	indexed  chan struct{} // closed when the first indexing has ended
	waiting  context.Context
	catchUp  func() error
	findings func() rank.Findings
	guide    func(agent string) brief.Guide
	secrets  *secret.Redactor
	warn     func(error)
}

// Open starts to index the checkout, less the backlog's paths. The caller calls the function that it returns.
func (c *CodeContext) Open(ctx context.Context, p *project.Project, secrets *secret.Redactor, backlogPaths []string, dryRun bool, warn func(string)) (finish func()) {
	ctx, cancel := context.WithCancel(ctx)
	waiting, stopWaiting := context.WithTimeout(ctx, indexTimeout)
	var warned sync.Once
	*c = CodeContext{
		index: rank.New(p.Repo, backlogPaths), indexed: make(chan struct{}), waiting: waiting,
		guide: guides(ctx, p, secrets), secrets: secrets,
		catchUp: func() error { return c.index.CatchUp(ctx) },
		warn: func(err error) {
			warned.Do(func() { warn(fmt.Sprintf("briefs go without the likely files: %v", err)) })
		},
		findings: sync.OnceValue(func() rank.Findings {
			findings, err := rank.ReadFindings(p.Repo.Root, p.Prefix)
			if err != nil {
				warn(fmt.Sprintf("briefs go without SourceVision's findings: %v", err))
			}
			return findings
		}),
	}
	go func() {
		defer close(c.indexed)
		_ = c.index.Refresh(ctx) // the first brief tries again, and reports a failure
	}()
	return func() {
		stopWaiting()
		cancel()
		<-c.indexed
		if !dryRun {
			_ = c.index.Save() // without a cache, the next run only starts more slowly
		}
	}
}

// Section returns the part of an attempt's brief that is about the code. It is safe for concurrent use.
func (c *CodeContext) Section(query string, a engine.Attempt) string {
	leads := c.leads(query)
	in := brief.CodeInput{Guide: c.guide(a.Agent), OtherTests: leads.OtherTests}
	var paths []string
	for _, lead := range leads.Files {
		file := brief.File{Path: lead.Path, Tests: lead.Tests}
		for _, line := range lead.Lines {
			file.Lines = append(file.Lines, brief.Line{Number: line.Number, Text: c.secrets.Replace(line.Text)})
		}
		in.Files = append(in.Files, file)
		paths = append(paths, lead.Path)
	}
	for _, finding := range c.findings().For(paths) {
		if finding.Severity != "" {
			finding.Text = finding.Severity + ": " + finding.Text
		}
		in.Findings = append(in.Findings, c.secrets.Replace(finding.Text))
	}
	return brief.Code(in)
}

// Likely names the few files that a task will most probably change.
func (c *CodeContext) Likely(query string) []string {
	if !c.ready() {
		return nil
	}
	return c.index.Likely(query, 3)
}

func (c *CodeContext) ready() bool {
	select {
	case <-c.indexed:
	case <-c.waiting.Done():
	}
	select {
	case <-c.indexed:
		return true
	default:
		return false
	}
}

func (c *CodeContext) leads(query string) rank.Leads {
	defer func() {
		if fault := recover(); fault != nil { // a bug in the ranking must not end a night's run
			c.warn(fmt.Errorf("%v", fault))
		}
	}()
	if !c.ready() {
		return rank.Leads{}
	}
	if err := c.catchUp(); err != nil {
		c.warn(err)
		return rank.Leads{}
	}
	return c.index.Leads(query, brief.MaxFiles)
}

// guides returns a function that gives the project's instructions which an agent does not load by itself.
// The files are read once, so that what one attempt writes in them does not instruct the next.
func guides(ctx context.Context, p *project.Project, secrets *secret.Redactor) func(agent string) brief.Guide {
	var guides []brief.Guide
	for _, name := range brief.GuideNames() {
		info, err := os.Lstat(p.Layout.Abs(name))
		if err != nil {
			continue
		}
		guide := brief.Guide{Name: name, Link: info.Mode()&os.ModeSymlink != 0}
		if ignored, err := p.Repo.MatchesIgnoreRule(ctx, p.Prefix+name); err == nil && !ignored {
			guide.Text = strings.TrimSpace(secret.WithoutLines(rank.ReadText(p.Repo.Root, p.Prefix+name)))
		}
		guides = append(guides, guide)
	}
	return func(agent string) brief.Guide { return secret.Redact(secrets, brief.GuideFor(agent, guides)) }
}

// goalGuide returns the function that gives a goal's prompt its part about the code.
func goalGuide(ctx context.Context, p *project.Project, secrets *secret.Redactor) func(agent string) string {
	guide := guides(ctx, p, secrets)
	return func(agent string) string { return brief.Code(brief.CodeInput{Guide: guide(agent)}) }
}
