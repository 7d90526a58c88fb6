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
const formatVersion = 1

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
	Key     key

	commit git.Hash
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
	if err != nil || spec.FormatVersion != formatVersion {
		return nil, tip, fmt.Errorf("the run on %s was started by another version of hench-fleet\nInstall the same one on every machine.", branch)
	}
	paths := append([]string{spec.Start.RunID, spec.Tasks, spec.Options.Prefix + "."}, spec.Paths...)
	if slices.ContainsFunc(paths, func(path string) bool { return !filepath.IsLocal(path) }) {
		return nil, tip, fmt.Errorf("the run on %s names a path outside the repo", branch)
	}
	spec.commit = ref.Hash
	return &spec, tip, nil
}
