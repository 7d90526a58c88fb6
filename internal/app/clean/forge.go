package clean

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"hench/internal/backlog/issues"
	"hench/internal/core"
	"hench/internal/git"
)

// remoteCopies holds the clone's copies of the remote's records and branches, which each look at the forge fetches anew.
const remoteCopies = "refs/hench/remote/"

// findOpenIssues counts an issue as open if the last look at the forge listed it, for any label.
// The ledger cannot tell, since a closed issue stays on it.
func (s *survey) findOpenIssues() {
	for _, snapshot := range entriesOf(issues.Open(s.StateDir(), core.DefaultLabel).StateDir()) {
		data, _ := os.ReadFile(snapshot.path) // a folder gives no data, and so no issues
		for _, number := range gjson.GetBytes(data, "issues.#.number").Array() {
			s.openTasks[core.ItemID(number.String())] = true
		}
	}
}

// surveyForge plans to remove the forge's cached replies and the copies of the remote's refs, if all of them are old.
// The issues' saved text stays, since a forge cannot always show again what an issue said when it was labelled.
func (s *survey) surveyForge(ctx context.Context) error {
	if s.underWay {
		return nil
	}
	dir := filepath.Join(s.StateDir(), "forge")
	isCached, isInUse := false, false
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error { // the folder need not exist
		if err != nil {
			return err
		}
		isCached = true
		if info, err := entry.Info(); err != nil || !info.ModTime().Before(s.before) {
			isInUse = true
		}
		return nil
	})
	refs, err := s.Repo.Refs(ctx, remoteCopies)
	if err != nil || isInUse || slices.ContainsFunc(refs, func(ref git.Ref) bool { return !ref.Time.Before(s.before) }) {
		return err
	}
	if isCached {
		s.add(Leftover{Kind: Cache, Name: dir, About: "the forge's replies; the next look asks again", remove: func() error { return os.RemoveAll(dir) }}, "")
	}
	if len(refs) > 0 {
		remove := func() error { return s.Repo.DeleteRefs(ctx, remoteCopies) }
		s.add(Leftover{Kind: Cache, Name: remoteCopies, About: "copies of the remote's branches; the next look fetches them again", remove: remove}, "")
	}
	return nil
}
