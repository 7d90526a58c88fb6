package goal

import "hench/internal/engine"

// Metric is the number that a run's steps must improve, as the run keeps it.
type Metric struct {
	Command  string   `json:"command"`
	Maximize bool     `json:"maximize"`
	Target   *float64 `json:"target,omitempty"`
	// Files, unless it is nil, lists the files that a step must not change. It replaces hench's guess from the command.
	Files []string `json:"files,omitzero"`
}

// Metric returns the run's metric, or nil.
func (f *Folder) Metric() *Metric { return f.loadState().Metric }

// Metric returns the metric of the run with the id, or nil if there is no such run or it has none.
func (s Folders) Metric(id string) *Metric { return s.folder(id).Metric() }

// SetMetric replaces the run's metric. Nil clears it.
func (f *Folder) SetMetric(m *Metric) error {
	kept := f.loadState()
	if kept.Metric == nil && m == nil {
		return nil
	}
	kept.Metric = m
	return f.saveState(kept)
}

// ForEngine returns the metric as the engine takes it.
// It has no score yet, since each invocation measures the branch afresh.
func (m *Metric) ForEngine() *engine.Metric {
	metric := &engine.Metric{Command: m.Command, Target: m.Target, Files: m.Files}
	metric.Maximize = m.Maximize
	return metric
}
