package packages

import (
	"encoding/json"
	"fmt"

	"hench/internal/atomicfile"
)

const stateVersion = 1

// state is what a slot holds, as kept between runs.
type state struct {
	Version      int               `json:"version"`
	Setup        string            `json:"setup,omitempty"` // a digest of the set-up command and of the manifests that it ran for
	Targets      map[string]record `json:"targets"`
	NewLockfiles []string          `json:"newLockfiles,omitempty"`
}

// record is how one target was installed. With only Folders set, it is to be installed again.
type record struct {
	Folders   []string `json:"folders,omitempty"` // absolute
	Manifests string   `json:"manifests,omitempty"`
	Source    string   `json:"source,omitempty"` // a stamp of the user's packages
	Quick     string   `json:"quick,omitempty"`  // Quick and Full are stamps of the slot's packages
	Full      string   `json:"full,omitempty"`

	// Scripts is a digest of the project's own install scripts, if they have run and what they made is still there.
	Scripts       string `json:"scripts,omitempty"`
	ScriptsFailed bool   `json:"scriptsFailed,omitempty"`

	// Distributions and Carried describe a thin environment: see [environment.inventory].
	Distributions map[string]string `json:"distributions,omitempty"`
	Carried       []string          `json:"carried,omitempty"`

	// Provisional says that the manager failed and the user's packages stand in. The next run tries again.
	Provisional bool `json:"provisional,omitempty"`
}

// loadState takes a missing or unreadable file for an empty slot, which costs one install.
func loadState(file string) state {
	var s state
	if json.Unmarshal(read(file), &s) != nil || s.Version != stateVersion || s.Targets == nil {
		return state{Version: stateVersion, Targets: map[string]record{}}
	}
	for key, r := range s.Targets {
		if r.Provisional {
			s.Targets[key] = record{Folders: r.Folders}
		}
	}
	return s
}

func (s state) save(file string) error {
	data, _ := json.Marshal(s) // strings always encode
	if err := atomicfile.WriteUnsynced(file, data, 0o600); err != nil {
		return fmt.Errorf("save the state of the slot's packages: %w", err)
	}
	return nil
}
