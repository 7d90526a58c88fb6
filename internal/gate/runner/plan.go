package runner

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Plan is the steps of a gate's command, once package scripts, make's targets and simple shell scripts are followed.
// Its paths are from the root of the repo.
type Plan struct {
	Steps []Step
	// Sources lists the files that the steps were read from.
	Sources []string
	// Scripts lists the files that steps run, and that could not be followed.
	Scripts []string

	// context is the text in the sources that is not a step, but may change what the steps do.
	context []string
}

// Step is one command of a plan.
type Step struct {
	Kind StepKind
	Text string

	before  []string // the commands that give it its folder and its environment
	dir     string
	builds  bool     // of an Unknown step: it is known to run no test
	call    call     // of a Tests step
	targets []Target // from dir; none is all
}

// StepKind says what a step is for.
type StepKind int

// The kinds of step.
const (
	Unknown StepKind = iota // it may build, or test in a way of its own
	Tests                   // it starts a known runner
	Lint                    // no later step needs it
)

// Read returns the plan of a command that runs in the folder dir of a repo's files.
func Read(files fs.FS, dir, command string) Plan {
	r := reader{files: files}
	r.script(command, place{dir: path.Clean(dir)}, false)
	return r.plan
}

// Equal reports whether two plans do the same, given the same Scripts.
func (p Plan) Equal(other Plan) bool {
	same := func(a, b Step) bool { return a.Text == b.Text && slices.Equal(a.before, b.before) }
	return slices.EqualFunc(p.Steps, other.Steps, same) && slices.Equal(p.context, other.context)
}

// Has reports whether any step is of a kind.
func (p Plan) Has(kind StepKind) bool {
	return slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Kind == kind })
}

// StartsWithLint reports whether linters run before the tests, and nothing else does.
func (p Plan) StartsWithLint() bool {
	first := slices.IndexFunc(p.Steps, func(s Step) bool { return s.Kind != Lint })
	return first > 0 && p.Steps[first].Kind == Tests
}

// UnknownTests returns the text of the steps that may start an unknown runner.
// Steps before a known runner are taken to prepare for it, and are left out.
func (p Plan) UnknownTests() []string {
	var texts []string
	for _, step := range p.Steps {
		switch step.Kind {
		case Tests:
			texts = nil
		case Unknown:
			if !step.builds {
				texts = append(texts, step.Text)
			}
		case Lint:
		}
	}
	return texts
}

// Loads reports whether a runner is told to take its settings from a file, or to run it before the tests.
func (p Plan) Loads(file string) bool {
	const flags = "-c --config --opts -r --require --import --file"
	for _, step := range p.Steps {
		for _, o := range step.call.options(flags) {
			value := strings.TrimPrefix(o.words[len(o.words)-1].value, o.flag+"=")
			if name := path.Join(step.dir, value); isOneOf(o.flag, flags) && (name == file || name+path.Ext(file) == file) {
				return true
			}
		}
	}
	return false
}

// Narrow returns a plan that runs only the targets and the steps that prepare for them.
// It reports false if no known runner can run one of the targets.
func (p Plan) Narrow(targets []Target) (Plan, bool) {
	picked := make([][]Target, len(p.Steps))
	for _, target := range targets {
		byStep := p.stepsFor(target)
		// An unknown step may read the same data as a runner.
		if len(byStep) == 0 || (target.File == "" || KindOf(target.File) == Support) && len(p.UnknownTests()) > 0 {
			return Plan{}, false
		}
		for i, t := range byStep {
			picked[i] = append(picked[i], t)
		}
	}
	var narrow Plan
	needed := 0
	for i, step := range p.Steps {
		if !slices.ContainsFunc(picked[i], func(t Target) bool { return t.File == "" }) {
			step.targets = picked[i]
		}
		if step.Kind == Unknown || picked[i] != nil {
			narrow.Steps = append(narrow.Steps, step)
		}
		if picked[i] != nil {
			needed = len(narrow.Steps)
		}
	}
	narrow.Steps = narrow.Steps[:needed]
	return narrow, true
}

// stepsFor returns what each step must run for a target, by the step's index.
// Where steps in nested folders could run it, only the innermost do.
func (p Plan) stepsFor(target Target) map[int]Target {
	byStep := map[int]Target{}
	innermost := "."
	for i, step := range p.Steps {
		switch {
		case step.Kind != Tests:
		case target.File == "":
			byStep[i] = target
		case isBelow(target.File, step.dir) && isBelow(step.dir, innermost):
			local := target
			local.File = strings.TrimPrefix(target.File, step.dir+"/")
			if picked, ok := step.call.tool.pick(step.call, local); ok {
				if step.dir != innermost {
					clear(byStep)
				}
				innermost = step.dir
				byStep[i] = picked
			}
		}
	}
	return byStep
}

// SharesProcess reports whether a file's tests run in one process with those of every other file.
func (p Plan) SharesProcess(file string) bool {
	for _, picked := range p.stepsFor(Target{File: file, Shared: true}) {
		if picked.File == "" {
			return true
		}
	}
	return false
}

// Command returns the step as a command line to run in the gate's folder.
// A runner may write its results to the file report.
func (s Step) Command(report string) string {
	text := s.Text
	if s.Kind == Tests {
		text = strings.Join(slices.Concat(sources(s.call.program), s.call.tool.arguments(s.call, s.targets, report)), " ")
	}
	return strings.Join(append(slices.Clone(s.before), "{ "+text+"\n}"), " && ")
}

// Results parses what a Tests step has printed and reported.
// It removes the folder root from the paths in the results.
func (s Step) Results(output, report, root string) []Result {
	results := s.call.tool.read(output, report)
	for i, result := range results {
		results[i].Suite = strings.TrimPrefix(result.Suite, root+"/")
		results[i].Name = strings.TrimPrefix(result.Name, root+"/")
	}
	return results
}

// IsNarrowed reports whether the step runs only some of its tests.
func (s Step) IsNarrowed() bool { return s.targets != nil }

// Dir returns the folder in which the step runs.
func (s Step) Dir() string { return s.dir }

// Program returns the step's runner as its command line names it, such as "go test".
// It returns "" for other steps.
func (s Step) Program() string { return strings.Join(sources(s.call.program), " ") }

func isBelow(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}
