package run

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"hench/internal/goal"
)

// MetricChange gives a goal a metric, or changes the metric that it has. Its zero value changes nothing.
type MetricChange struct {
	Command            *string // nil keeps a stored one, and "" clears it
	Target             *string // a number as the user typed it; nil keeps a stored one, and "" clears it
	Minimize, Maximize bool
	Files              *[]string // nil keeps the stored ones, or hench's guess
}

// over returns a run's stored metric, which may be nil, with the change applied.
func (c MetricChange) over(stored *goal.Metric) (*goal.Metric, error) {
	var m goal.Metric
	if stored != nil {
		m = *stored
	}
	if c.Command != nil && strings.TrimSpace(*c.Command) != m.Command {
		m = goal.Metric{Command: strings.TrimSpace(*c.Command), Maximize: m.Maximize} // the stored target was in the old command's units
	}
	targeted := c.Target != nil && *c.Target != ""
	directed := c.Minimize || c.Maximize
	switch {
	case c.Minimize && c.Maximize:
		return nil, errors.New("--minimize and --maximize contradict each other; give one of them")
	case m.Command == "" && (directed || targeted || c.Files != nil):
		return nil, errors.New("--minimize, --maximize, --target and --metric-files need a score\nName the command that prints it: --metric CMD")
	case m.Command == "":
		return nil, nil //nolint:nilnil // a goal need not have one
	case stored == nil && !directed:
		return nil, errors.New("--metric needs a direction\nAdd --minimize or --maximize.")
	case directed && c.Maximize != m.Maximize:
		m.Maximize = c.Maximize
		m.Target = nil
	}
	if targeted {
		target, err := strconv.ParseFloat(*c.Target, 64)
		if err != nil || math.IsNaN(target) || math.IsInf(target, 0) {
			return nil, fmt.Errorf("--target cannot be %q\nGive a number with no unit, such as 250 or 0.95.", *c.Target)
		}
		m.Target = &target
	} else if c.Target != nil {
		m.Target = nil
	}
	if c.Files != nil {
		m.Files = []string{}
		for _, file := range *c.Files {
			m.Files = append(m.Files, path.Clean(filepath.ToSlash(file)))
		}
	}
	return &m, nil
}

// chooseMetric settles the metric of the run that is planned, before anything is made for it.
func (g *goalRun) chooseMetric(plan goal.Plan) (*goal.Metric, error) {
	m, err := g.req.Metric.over(g.folders().Metric(plan.ID))
	if m == nil || g.req.Metric.Files == nil {
		return m, err
	}
	for _, file := range m.Files {
		if _, err := os.Stat(g.Project.Layout.Abs(file)); err != nil || file == "." || !filepath.IsLocal(file) {
			return nil, fmt.Errorf("--metric-files names %q, which is no file or folder within %s\nGive paths from there, with no wildcards.", file, g.Project.Layout.Root)
		}
	}
	return m, nil
}
