package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"hench/internal/backlog"
	"hench/internal/git"
	"hench/internal/journal"
)

// formatVersion covers specs, shared state, results and requests. A run's machines must agree on it.
const formatVersion = 2

// unsealedVersion keeps all as plain text on the remote. A run that began with it goes on with it.
const unsealedVersion = 1

// Spec is what a run was asked to do. The remote has one for each branch with a run that has yet to be collected.
type Spec struct {
	FormatVersion int
	Start         journal.Start
	Began         time.Time
	MaxTime       time.Duration

	Tasks   string   // the backlog, from the project's folder
	Paths   []string // of its files, from the repo's root
	Options backlog.Options
	Terms   json.RawMessage // from settings.ExportTerms
	Key     key             // seals what passes through the broker
	// Private holds the gate's command, the options and the terms. Their own fields are empty until the spec is unlocked.
	Private Sealed `json:",omitempty"`

	commit    git.Hash
	remoteKey *key // seals what the run keeps on the remote
}

// privateSpec is the part of a spec that may quote the user's commands and files.
type privateSpec struct {
	GateCommand string
	Options     backlog.Options
	Terms       json.RawMessage
}

func (s *Spec) seals() bool { return s.FormatVersion > unsealedVersion }

// locked reports whether the broker's share of the key is still needed to read the run.
func (s *Spec) locked() bool { return s.seals() && s.remoteKey == nil }

// sealed returns the spec as the remote is to have it.
func (s *Spec) sealed() (Spec, error) {
	data, err := json.Marshal(privateSpec{s.Start.GateCommand, s.Options, s.Terms})
	public := *s
	public.Start.GateCommand = ""
	public.Options = backlog.Options{Prefix: s.Options.Prefix}
	public.Terms = nil
	public.Private = s.remoteKey.seal(string(data))
	return public, err
}

// unlock joins the two parts of the key, and fills in what was sealed.
func (s *Spec) unlock(share KeyShare) error {
	if !s.locked() {
		return nil
	}
	var private privateSpec
	joined := s.Key.joined(share)
	if err := joined.openJSON(s.Private, &private); err != nil {
		return fmt.Errorf("open the run on %s with the broker's part of its key: %w\nInstall the same version of hench-fleet on every machine.", s.Start.Branch, err)
	}
	private.Options.Prefix = s.Options.Prefix // which has been checked
	s.Start.GateCommand = private.GateCommand
	s.Options = private.Options
	s.Terms = private.Terms
	s.remoteKey = joined
	return nil
}

// Spec returns that of the branch's run, which is nil if it has none, and where the branch is on the remote.
func (s *RemoteStore) Spec(ctx context.Context, branch string) (_ *Spec, tip git.Hash, err error) {
	refs, err := s.fetch(ctx, branch, specName(branch))
	ref, found := refs[specName(branch)]
	tip = refs[tipName].Hash
	if !found {
		return nil, tip, err
	}
	spec, err := decode[Spec](ref.Message)
	if err != nil || spec.FormatVersion < unsealedVersion || spec.FormatVersion > formatVersion {
		return nil, tip, fmt.Errorf("the run on %s was started by another version of hench-fleet\nInstall the same one on every machine.", branch)
	}
	paths := append([]string{spec.Start.RunID, spec.Tasks, spec.Options.Prefix + "."}, spec.Paths...)
	if slices.ContainsFunc(paths, func(path string) bool { return !filepath.IsLocal(path) }) {
		return nil, tip, fmt.Errorf("the run on %s names a path outside the repo", branch)
	}
	spec.commit = ref.Hash
	return &spec, tip, nil
}
