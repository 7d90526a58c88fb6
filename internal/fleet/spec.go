package fleet

import (
	"cmp"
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

// pullsVersion is the format of a run that makes pull requests. An earlier
// version must refuse such a run, since it would land the work on the branch.
const pullsVersion = 3

// unsealedVersion is the format that keeps everything as plain text on the
// remote. A run that began in it stays in it.
const unsealedVersion = 1

// Spec is what a run was asked to do. The remote has one for each branch whose
// run has not been collected yet.
type Spec struct {
	FormatVersion int
	Start         journal.Start
	Began         time.Time
	MaxTime       time.Duration

	// Branch is the branch on which the run was started, and by which it is
	// found. Pull requests are for Start.Branch, which may differ.
	Branch string `json:"-"`
	// Reads is the branch that workers check out for the backlog, if that is not Branch.
	Reads string `json:",omitempty"`

	Tasks   string   // the backlog, from the project's folder
	Paths   []string // of its files, from the repo's root
	Options backlog.Options
	Terms   json.RawMessage // from settings.ExportTerms
	Pulls   *PullTerms      `json:",omitempty"` // set where Start says that the run makes pull requests
	Key     key             // seals what passes through the broker
	// Private is the encrypted privateSpec. The fields that it replaces are
	// empty until the spec is unlocked.
	Private Sealed `json:",omitempty"`

	commit    git.Hash
	remoteKey *key // seals what the run keeps on the remote
}

// privateSpec is the part of a spec that may quote the user's commands and files.
type privateSpec struct {
	GateCommand string
	Options     backlog.Options
	Terms       json.RawMessage
	Pulls       *PullTerms `json:",omitempty"`
}

// reads returns the branch that holds the backlog, given the run's own branch.
func (s *Spec) reads(branch string) string { return cmp.Or(s.Reads, branch) }

func (s *Spec) seals() bool { return s.FormatVersion > unsealedVersion }

// locked reports whether the broker's share of the key is still needed to read the run.
func (s *Spec) locked() bool { return s.seals() && s.remoteKey == nil }

// sealed returns the spec in the form that the remote stores.
func (s *Spec) sealed() (Spec, error) {
	data, err := json.Marshal(privateSpec{s.Start.GateCommand, s.Options, s.Terms, s.Pulls})
	public := *s
	public.Start.GateCommand = ""
	public.Options = backlog.Options{Prefix: s.Options.Prefix}
	public.Terms = nil
	public.Pulls = nil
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
		return fmt.Errorf("open the run on %s with the broker's part of its key: %w\nInstall the same version of hench-fleet on every machine.", s.Branch, err)
	}
	private.Options.Prefix = s.Options.Prefix // RemoteStore.Spec has checked this prefix.
	s.Start.GateCommand = private.GateCommand
	s.Options = private.Options
	s.Terms = private.Terms
	s.Pulls = private.Pulls
	s.remoteKey = joined
	return nil
}

// Spec returns the spec of a branch's run, or nil if it has none, and the
// branch's tip on the remote.
func (s *RemoteStore) Spec(ctx context.Context, branch string) (_ *Spec, tip git.Hash, err error) {
	refs, err := s.fetch(ctx, branch, specName(branch))
	ref, found := refs[specName(branch)]
	tip = refs[tipName].Hash
	if !found {
		return nil, tip, err
	}
	spec, err := decode[Spec](ref.Message)
	if err != nil || spec.FormatVersion < unsealedVersion || spec.FormatVersion > pullsVersion {
		return nil, tip, fmt.Errorf("the run on %s was started by another version of hench-fleet\nInstall the same one on every machine.", branch)
	}
	paths := append([]string{spec.Start.RunID, spec.Tasks, spec.Options.Prefix + "."}, spec.Paths...)
	if slices.ContainsFunc(paths, func(path string) bool { return !filepath.IsLocal(path) }) {
		return nil, tip, fmt.Errorf("the run on %s names a path outside the repo", branch)
	}
	spec.commit = ref.Hash
	spec.Branch = branch
	return &spec, tip, nil
}
