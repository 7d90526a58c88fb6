package slot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"hench/internal/git"
	"hench/internal/proc"
)

const isRefused exclusion = "git refuses to add it"

// stageWhatGitTakes stages an agent's changes, though git may refuse a file for its line ends or because a filter fails on it.
// A refused file makes the work unusable.
// It is moved to the attempt's folder, since in the slot it would fail every later snapshot.
func (f *repoFiles) stageWhatGitTakes(ctx context.Context, s *Slot, changes []git.Change, work *Work) error {
	refusal := f.stage(ctx, changes)
	if _, exited := errors.AsType[*proc.ExitError](refusal); !exited {
		return refusal
	}
	if half := len(changes) / 2; half > 0 {
		if err := f.stageWhatGitTakes(ctx, s, changes[:half], work); err != nil {
			return err
		}
		return f.stageWhatGitTakes(ctx, s, changes[half:], work)
	}
	// Writing a throwaway commit shows whether git can write at all. A full disk or a lock is not the file's fault.
	if _, err := f.view.CommitTree(ctx, git.NewCommit{Tree: f.tree, Message: refusal.Error(), ByHench: true}); err != nil || git.IsLocked(refusal) {
		return refusal
	}
	name := f.prefix + changes[0].Path
	file := filepath.Join(s.Root(), name)
	if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() {
		_ = os.Chmod(file, info.Mode().Perm()|0o400) // the copy needs to read the file
	}
	if err := copyFile(file, filepath.Join(s.savedDir(), name)); err != nil {
		return errors.Join(refusal, err)
	}
	work.Fault = fmt.Sprintf("Git refuses to add %s: %v", name, refusal)
	work.LeftOut = append(work.LeftOut, excluded{name, isRefused}.leftOut())
	if err := os.Remove(file); err != nil {
		return errors.Join(refusal, err)
	}
	return nil
}
