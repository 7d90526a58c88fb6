package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"hench/internal/goal"
	"hench/internal/journal"
)

// uncappedNoGain steps in a row without a gain end a goal that was given no cap of any kind.
const uncappedNoGain = 10

// metricFlags are the flags that give a goal a number, or change the one that it has.
type metricFlags struct {
	given              func(name string) bool
	command, target    string
	minimize, maximize bool
	files              []string
}

func addMetricFlags(flags *pflag.FlagSet) *metricFlags {
	f := &metricFlags{given: flags.Changed}
	flags.StringVar(&f.command, "metric", "", "keep only the steps that improve the last number that this `command` prints; \"\" clears a stored one")
	flags.BoolVar(&f.minimize, "minimize", false, "a lower score is better")
	flags.BoolVar(&f.maximize, "maximize", false, "a higher score is better")
	flags.StringVar(&f.target, "target", "", "end once the score reaches this `number`; \"\" clears a stored one")
	flags.StringSliceVar(&f.files, "metric-files", nil, "the `paths` that are the metric's own and must not change, in place of hench's guess; \"\" for none")
	return f
}

// over lays the flags over a run's stored metric, which may be nil.
func (f *metricFlags) over(stored *goal.Metric) (*goal.Metric, error) {
	var m goal.Metric
	if stored != nil {
		m = *stored
	}
	if command := strings.TrimSpace(f.command); f.given("metric") && command != m.Command {
		m = goal.Metric{Command: command, Maximize: m.Maximize} // a target is in the old one's units
	}
	directed := f.minimize || f.maximize
	switch {
	case f.minimize && f.maximize:
		return nil, errors.New("--minimize and --maximize contradict each other; give one of them")
	case m.Command == "" && (directed || f.target != "" || f.given("metric-files")):
		return nil, errors.New("--minimize, --maximize, --target and --metric-files need a score\nName the command that prints it: --metric CMD")
	case m.Command == "":
		return nil, nil //nolint:nilnil // a goal need not have one
	case stored == nil && !directed:
		return nil, errors.New("--metric needs a direction\nAdd --minimize or --maximize.")
	case directed && f.maximize != m.Maximize:
		m.Maximize, m.Target = f.maximize, nil
	}
	if f.target != "" {
		target, err := strconv.ParseFloat(f.target, 64)
		if err != nil || math.IsNaN(target) || math.IsInf(target, 0) {
			return nil, fmt.Errorf("--target cannot be %q\nGive a number with no unit, such as 250 or 0.95.", f.target)
		}
		m.Target = &target
	} else if f.given("target") {
		m.Target = nil
	}
	if f.given("metric-files") {
		m.Files = []string{}
		for _, file := range f.files {
			m.Files = append(m.Files, path.Clean(filepath.ToSlash(file)))
		}
	}
	return &m, nil
}

// chooseMetric settles the metric of the run that is planned, before anything is made for it.
func (s *session) chooseMetric(plan goal.Plan, f *metricFlags) (*goal.Metric, error) {
	if f == nil {
		return nil, nil //nolint:nilnil // a sample run has no flags
	}
	m, err := f.over(s.goalFolders().Metric(plan.ID))
	if m == nil || !f.given("metric-files") {
		return m, err
	}
	for _, file := range m.Files {
		if _, err := os.Stat(s.project.layout.Abs(file)); err != nil || file == "." || !filepath.IsLocal(file) {
			return nil, fmt.Errorf("--metric-files names %q, which is no file or folder within %s\nGive paths from there, with no wildcards.", file, s.project.layout.Root)
		}
	}
	return m, nil
}

// endAtPlateau gives a run with a metric and no cap an end short of its time limit.
func (s *session) endAtPlateau() {
	if policy := &s.state.Policy; policy.Metric {
		policy.MaxNoGain = new(uncappedNoGain)
		s.opening = append(s.opening, journal.Event{
			Kind: journal.Notice, Text: fmt.Sprintf("It also ends after %d steps in a row that gain nothing.", uncappedNoGain),
		})
	}
}
