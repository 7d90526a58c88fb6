package settings

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// Terms are the settings that a run applies to each attempt, on whichever machine the attempt runs.
// If a field with omitempty is not set, a fleet's worker keeps its own value.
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

// MachineFlags names the flags that choose an agent and its sandbox. In a fleet, each machine sets these for itself.
func MachineFlags() []string {
	return []string{"agent", "provider", "fallback-model", "permission-mode", "sandbox"}
}

// sentTerms is the form in which Terms are sent to another machine.
type sentTerms struct {
	*Terms
	Flags []string // the names of the settings that came from flags, which override a task's saved settings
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

// ImportTerms applies the terms that another machine has exported to s.
func (s *Settings) ImportTerms(data json.RawMessage) error {
	sent := sentTerms{Terms: &s.Terms}
	err := json.Unmarshal(data, &sent)
	for _, name := range sent.Flags {
		s.origins[name] = Origin{Flag: true}
	}
	if err != nil {
		return fmt.Errorf("read the run's settings: %w", err)
	}
	return nil
}
