package settings

import (
	"encoding/json"
	"slices"
	"time"
)

// Terms are the settings by which a run holds each attempt, on whichever machine that is made.
// Where one of those that JSON omits is not set, a fleet's worker keeps its own.
type Terms struct {
	Model       string           `json:",omitempty"`
	Prices      map[string]Price `json:",omitempty"`
	MaxTurns    int
	TokenBudget int64
	MaxCost     *float64
	Reserve     *float64 `json:",omitempty"` // a share, from 0 to 1

	Gate               string // from the flag: a command, or "auto"
	RerunCommand       string
	SkipGate           bool
	AllowKnownFailures bool
	RequireNewTest     bool
	Protect            []string
	WorktreeSetup      *string `json:",omitempty"`
	Review             Review
	MaxAttempts        int

	IdleTimeout, AttemptTimeout, GateTimeout, EvidenceTimeout time.Duration
}

// MachineFlags names the flags that choose an agent and its confinement, which are each machine's own.
func MachineFlags() []string {
	return []string{"agent", "provider", "fallback-model", "permission-mode", "sandbox"}
}

// sentTerms is Terms on their way to another machine.
type sentTerms struct {
	*Terms
	Flags []string // the settings that flags gave, and that so outrank a task's own
}

// ExportTerms returns the terms for ImportTerms.
func (s *Settings) ExportTerms() (json.RawMessage, error) {
	sent := sentTerms{Terms: &s.Terms}
	for _, setting := range s.Table() {
		if s.origins[setting.Name()].Flag && !slices.Contains(MachineFlags(), setting.Flag) {
			sent.Flags = append(sent.Flags, setting.Name())
		}
	}
	return json.Marshal(sent)
}

// ImportTerms lays another machine's terms over s.
func (s *Settings) ImportTerms(data json.RawMessage) error {
	sent := sentTerms{Terms: &s.Terms}
	err := json.Unmarshal(data, &sent)
	for _, name := range sent.Flags {
		s.origins[name] = Origin{Flag: true}
	}
	return err
}
