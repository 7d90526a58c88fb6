package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The usual project. Each of these grows with its scale.
const (
	usualFiles     = 2000
	usualEpics     = 26 // of 50 items. Half of the tasks have landed, each at its second attempt.
	usualShelves   = 100
	usualQuestions = 20
	usualNight     = 20  // tasks of the last run
	usualDiff      = 50  // files of a large diff
	usualToolCalls = 200 // of a long attempt
	usualPlan      = 10  // tasks
	usualImport    = 100 // tasks
)

const (
	couponFile = "internal/billing/coupon.go"
	couponText = "package billing\n\n// redeemCoupon applies a coupon that has not expired.\nfunc redeemCoupon() {}\n"
)

// project is a repo in which hench has worked for a year.
type project struct {
	scale      int
	dir        string
	inputs     string // a folder outside the repo
	backlog    backlog
	done, open []item
	prose      *prose
	began      time.Time
	calls      int
	vars       map[string]string // what $name stands for in a row
}

// project returns the lab's one project of a scale.
func (l *lab) project(ctx context.Context, scale int) (*project, error) {
	if i := slices.IndexFunc(l.projects, func(p *project) bool { return p.scale == scale }); i >= 0 {
		return l.projects[i], nil
	}
	p := &project{
		scale: scale, dir: filepath.Join(l.root, fmt.Sprint("project-", scale)), inputs: filepath.Join(l.root, fmt.Sprint("inputs-", scale)),
		backlog: backlog{epics: usualEpics * scale, features: 7, tasks: 6, done: 3}, prose: newProse(), began: time.Now().AddDate(-1, 0, 0),
	}
	p.done, p.open = p.backlog.split()
	p.vars = map[string]string{
		"inputs": p.inputs, "task": p.open[0].id(), "asking": p.open[len(p.open)-1].id(), "landed": p.done[len(p.done)-1].id(),
		"oldest": attemptID(0), "attempt": attemptID(2*len(p.done) - 1), "request": "Reject an expired coupon\n" + p.prose.words(40), // the common words take the time
	}
	for name, n := range map[string]int{
		"tasks": p.backlog.totalTasks(), "done": len(p.done), "epics": p.backlog.epics, "attempts": 2 * len(p.done), "night": usualNight * scale, "shelves": usualShelves * scale,
		"questions": usualQuestions * scale, "diff": usualDiff * scale, "plan": usualPlan * scale, "import": usualImport * scale,
	} {
		p.vars[name] = strconv.Itoa(n)
	}
	if err := errors.Join(p.writeInputs(), p.writeRepo(ctx, l)); err != nil {
		return nil, fmt.Errorf("make the project: %w", err)
	}
	l.projects = append(l.projects, p)
	return p, nil
}

// nextCall gives $n a new value, and $another a new task.
func (p *project) nextCall() {
	p.calls++
	p.vars["n"], p.vars["another"] = strconv.Itoa(p.calls), p.open[1+p.calls%(len(p.open)-1)].id()
}

func (p *project) expand(text string) string {
	return os.Expand(text, func(name string) string { return p.vars[name] })
}

// env gives shell scripts the variables, and the stand-in its work.
func (p *project) env(work string) []string {
	env := []string{"BENCH_WORK=" + work}
	for name, value := range p.vars {
		env = append(env, name+"="+value)
	}
	return env
}

// dateOf spreads the landed tasks over the year.
func (p *project) dateOf(task int) time.Time {
	return p.began.Add(364 * 24 * time.Hour / time.Duration(len(p.done)) * time.Duration(task))
}

func (p *project) writeRepo(ctx context.Context, l *lab) error {
	if err := l.runAll(ctx, l.root, []string{"git", "init", "-q", p.dir}); err != nil {
		return err
	}
	if _, _, err := l.run(ctx, p.dir, command{args: []string{"git", "-c", "core.compression=1", "fast-import", "--quiet", "--depth=0"}, input: p.commits()}); err != nil {
		return err
	}
	const setUp = "git reset -q --hard && hench init && hench config fullTestCommand true && git add -A && git commit -qm 'Set hench up'"
	if err := errors.Join(l.runAll(ctx, p.dir, []string{"sh", "-c", setUp}), l.age(ctx, p.dir)); err != nil {
		return err
	}
	landed, err := l.output(ctx, p.dir, "git", "rev-list", "--reverse", "--grep=^N-DX-Item: ", "HEAD")
	if err != nil {
		return err
	}
	return p.writeHistory(strings.Fields(landed))
}

// commits is the repo as input to fast-import, since a process for each commit would take far longer.
// Each landed task follows a commit of the user's. The last one, and the last shelf, have a large diff.
func (p *project) commits() string {
	var stream strings.Builder
	commit := func(ref string, at time.Time, message string) {
		fmt.Fprintf(&stream, "commit %s\ncommitter Bench <bench@example.com> %d +0000\ndata %d\n%s\n", ref, at.Unix(), len(message), message)
	}
	put := func(path, text string) {
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", path, len(text), text)
	}
	const main = "refs/heads/main"
	commit(main, p.began, "Start the project")
	files := p.backlog.files()
	maps.Copy(files, map[string]string{".gitignore": gitignore, "work.txt": "The agent appends to this file.\n", couponFile: couponText})
	for path, text := range files {
		put(path, text)
	}
	var paths []string
	for rng, want := p.prose.rng, usualFiles*p.scale; len(paths) < want; {
		folder := fmt.Sprintf("part%d/%s", rng.IntN(12), strings.ReplaceAll(p.prose.words(1+rng.IntN(4)), " ", "/"))
		for range min(1+rng.IntN(19), want-len(paths)) {
			paths = append(paths, fmt.Sprintf("%s/%s_%d.go", folder, p.prose.word(), len(paths)))
			put(paths[len(paths)-1], p.prose.source())
		}
	}
	change := func(large bool) {
		count := 1
		if large {
			count = usualDiff * p.scale
		}
		for _, path := range paths[p.prose.rng.IntN(len(paths)-count):][:count] {
			put(path, p.prose.source())
		}
	}
	for i, task := range p.done {
		commit(main, p.dateOf(i), p.prose.words(8)+"\n\n"+p.prose.words(40))
		change(false)
		commit(main, p.dateOf(i), fmt.Sprintf("%s\n\n%s\n\nN-DX-Status: %s in_progress → completed\nN-DX-Item: %[3]s\n", task.title(), p.prose.words(40), task.id()))
		change(i == len(p.done)-1)
	}
	for i, count := 0, usualShelves*p.scale; i < count; i++ {
		n := (i+1)*len(p.done)/count - 1
		commit("refs/hench/shelf/"+p.dateOf(n).UTC().Format("20060102-150405.000-0"), p.dateOf(n),
			fmt.Sprintf("%s\n\nShelf-Reason: the gate failed\nShelf-Task: %s\nShelf-Attempt: %s\n", p.done[n].title(), p.done[n].id(), attemptID(2*n)))
		stream.WriteString("from " + main + "\n")
		change(i == count-1)
	}
	return stream.String()
}

// writeInputs makes what the stand-in prints or writes, and a task file to import.
func (p *project) writeInputs() error {
	var transcript, plan strings.Builder
	for n := range usualToolCalls * p.scale {
		fmt.Fprintf(&transcript, `{"type":"assistant","message":{"id":"m%[1]d","content":[{"type":"tool_use","id":"t%[1]d","name":"Read","input":{"file_path":%[2]q}}],"usage":{"input_tokens":9,"output_tokens":80}}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t%[1]d","content":%[3]q}]}}
`, n, couponFile, p.prose.source())
	}
	for n := range usualPlan * p.scale {
		fmt.Fprintf(&plan, `,{"key":"k%d","title":"Step %[1]d","description":%q,"criteria":[%q]}`, n, p.prose.words(60), p.prose.words(10))
	}
	files := map[string]string{
		"transcript": transcript.String(),
		"plan":       `{"type":"result","subtype":"success","structured_output":{"success":true,"summary":"A plan","tasks":[` + plan.String()[1:] + "]}}\n",
	}
	for n := range usualDiff * p.scale {
		files[fmt.Sprintf("diff/new_%d.go", n)] = p.prose.source()
	}
	for name, text := range files {
		if err := writeFile(filepath.Join(p.inputs, name), text); err != nil {
			return err
		}
	}
	return taskFormats()[0].write(p.inputs, usualImport*p.scale)
}
