package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/ui"
)

// Positions on a drawing are in percent, so that it fits any width while its
// text keeps its size.
//
// grain is the least width that is drawn. Each grain holds at most one bar or
// mark, which bounds the drawing however long the run is.

// grain is the least width that is drawn. Keeping one thing to each bounds a drawing, however long the run.
const grain = 0.2

type timeline struct {
	Title string
	Lanes []*lane
	Ticks []string
}

type lane struct {
	Name  string
	Bars  []bar
	Marks []mark
	busy  time.Time // when the lane's last span ends
}

type bar struct {
	X, Width    float64
	Class, Note string
}

type mark struct {
	X, Y        float64
	Class, Note string
}

type plot struct {
	Title, Top, Bottom string
	Line, Area         string // an SVG's points
	Marks              []mark
	Ticks              []string
}

func percent(value, low, high float64) float64 {
	if high <= low {
		return 50
	}
	return math.Round(max(0, min(1, (value-low)/(high-low)))*1e4) / 100
}

func (r *Run) place(t time.Time) float64 {
	return percent(t.Sub(r.Began).Seconds(), 0, r.Ended.Sub(r.Began).Seconds())
}

func (r *Run) ticks() []string {
	var ticks []string
	length := r.Ended.Sub(r.Began)
	for i := range time.Duration(5) {
		switch offset := length / 4 * i; {
		case length < 10*time.Minute:
			ticks = append(ticks, ui.Duration(offset))
		case length < 24*time.Hour:
			ticks = append(ticks, r.Began.Add(offset).Local().Format("15:04"))
		default:
			ticks = append(ticks, r.Began.Add(offset).Local().Format("Mon 15h"))
		}
	}
	return ticks
}

func (r *Run) timeline() timeline {
	slots, gates := map[int]*lane{}, []*lane{}
	waits, landed := &lane{Name: "Waits"}, &lane{Name: "Landed"}
	if r.PullRequests {
		landed.Name = "Pushed"
	}
	for _, s := range r.reading.History.Spans {
		on := waits
		switch s.Kind {
		case journal.SpanAgent, journal.SpanReview, journal.SpanEvidence:
			if slots[s.Slot] == nil {
				slots[s.Slot] = &lane{Name: "Agent"}
			}
			on = slots[s.Slot]
			if s.Slot > 0 {
				on.Name = fmt.Sprintf("Slot %d", s.Slot)
			}
		case journal.SpanGate:
			free := slices.IndexFunc(gates, func(l *lane) bool { return !l.busy.After(s.Began) })
			if free < 0 {
				free = len(gates)
				gates = append(gates, &lane{Name: "Gate"})
			}
			on = gates[free]
		case journal.SpanWait:
		}
		on.draw(r, s)
	}
	for _, c := range r.commits {
		if x := r.place(c.Time); len(landed.Marks) == 0 || x-landed.Marks[len(landed.Marks)-1].X >= grain {
			landed.Marks = append(landed.Marks, mark{X: x, Note: ui.ShortID(c.Hash) + " " + ui.Clip(c.Subject, 100)})
		}
	}
	var lanes []*lane
	for _, slot := range slices.Sorted(maps.Keys(slots)) {
		lanes = append(lanes, slots[slot])
	}
	lanes = slices.DeleteFunc(slices.Concat(lanes, gates, []*lane{waits, landed}), func(l *lane) bool { return l.Bars == nil && l.Marks == nil })
	return timeline{Title: ui.OneLine(r.title()), Lanes: lanes, Ticks: r.ticks()}
}

func (l *lane) draw(r *Run, s *journal.Span) {
	l.busy = s.Ended
	from, to := r.place(s.Began), r.place(s.Ended)
	if last := len(l.Bars) - 1; last >= 0 && to-l.Bars[last].X < grain {
		return
	}
	b := bar{X: min(from, 100-grain), Width: max(grain, math.Round((to-from)*100)/100), Class: string(s.Kind)}
	if isCheck(s) {
		b.Class = "checking"
	} else if s.Failed {
		b.Class = "failed"
	}
	b.Note = ui.OneLine(noteOf(s))
	l.Bars = append(l.Bars, b)
}

// noteOf describes a span for its tooltip, with the attempts that it was for.
func noteOf(s *journal.Span) string {
	const maxNamed = 8
	note := strings.TrimSpace(string(s.Kind) + " " + s.Name)
	if s.Gate.Narrow {
		note = "only the failed tests"
	}
	if s.Gate.TestsBranch() {
		note += " on the branch"
	} else if s.Gate.Batch > 0 {
		note += fmt.Sprintf(" for a batch of %d", s.Gate.Batch+1)
	}
	note += ", " + lengthOf(s).String()
	if s.Failed {
		note += ", failed"
	} else if s.Cancelled {
		note += ", cut short"
	}
	if s.Attempt == nil {
		return note
	}
	var names []string
	for _, a := range slices.Concat(s.Batch, []*journal.Attempt{s.Attempt}) {
		names = append(names, fmt.Sprintf("%s (attempt %d, %s)", ui.Clip(a.Item.Title, 72), a.Number, verdictOf(a)))
	}
	if len(names) > maxNamed {
		names = append(names[:maxNamed], "…")
	}
	return note + ": " + strings.Join(names, "; ")
}

// plots returns the plots for which the run has figures.
func (r *Run) plots() []plot {
	return slices.DeleteFunc([]plot{r.costPlot(), r.metricPlot()}, func(p plot) bool { return p.Line == "" })
}

func (r *Run) costPlot() plot {
	var total core.Usage
	calls := slices.SortedStableFunc(slices.Values(r.reading.History.Spans), func(a, b *journal.Span) int { return a.Ended.Compare(b.Ended) })
	for _, call := range calls {
		total = total.Plus(call.Usage)
	}
	if total.CostUSD == 0 {
		return plot{}
	}
	p := plot{Title: "Cost so far", Top: ui.Cost(total), Bottom: "$0", Ticks: r.ticks()}
	if r.Subscription {
		p.Title += ", as a list-price equivalent"
	}
	steps := stepLine{{0, 100}}
	var spent float64
	for _, call := range calls {
		spent += call.Usage.CostUSD
		steps.to(r.place(call.Ended), percent(total.CostUSD-spent, 0, total.CostUSD))
	}
	p.Line = steps.points()
	p.Area = p.Line + " 100,100"
	return p
}

func (r *Run) metricPlot() plot {
	scores := r.reading.History.Scores
	if len(scores) == 0 {
		return plot{}
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, s := range scores {
		low = min(low, s.Value)
		high = max(high, s.Value)
	}
	p := plot{
		Title: "Score of each step; the line follows those that beat the best", Top: fmt.Sprintf("%.6g", high), Bottom: fmt.Sprintf("%.6g", low),
		Ticks: []string{"start", ui.Plural(len(scores), "score")},
	}
	var best stepLine
	for i, s := range scores {
		m := mark{X: percent(float64(i), 0, float64(len(scores)-1)), Y: 100 - percent(s.Value, low, high), Class: "dropped", Note: s.String()}
		if s.Baseline {
			m.Note = fmt.Sprintf("the branch scored %.6g at the start", s.Value)
		}
		if s.Better || s.Baseline {
			m.Class = "kept"
			best.to(m.X, m.Y)
		}
		if i == 0 || m.X-p.Marks[len(p.Marks)-1].X >= grain {
			p.Marks = append(p.Marks, m)
		}
	}
	p.Line = best.points()
	return p
}

// stepLine is a line that keeps each height until the next.
type stepLine [][2]float64

func (s *stepLine) to(x, y float64) {
	if last := len(*s) - 1; last > 0 && x-(*s)[last][0] < grain {
		(*s)[last][1] = y
	} else {
		*s = append(*s, [2]float64{x, y})
	}
}

func (s stepLine) points() string {
	var points []string
	for i, step := range s {
		until := 100.0
		if i+1 < len(s) {
			until = s[i+1][0]
		}
		points = append(points, fmt.Sprintf("%.2f,%.2f %.2f,%.2[2]f", step[0], step[1], until))
	}
	return strings.Join(points, " ")
}
