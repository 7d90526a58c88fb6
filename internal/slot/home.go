package slot

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"hench/internal/git"
	"hench/internal/proc"
)

// ownerFile names the file in a pool's folder that holds the path of the pool's checkout.
const ownerFile = "checkout"

// Folder returns the folder that keeps the slots of all checkouts.
// It is not hidden, since a tool with a rule such as "**/.*" would find no file in a slot, and might pass.
func Folder() (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	home, err := os.UserHomeDir()
	if hidden := strings.Contains(filepath.ToSlash(state), "/."); filepath.IsAbs(state) && (!hidden || err != nil) {
		return filepath.Join(state, "hench", "slots"), nil
	}
	if err != nil {
		return "", fmt.Errorf("find a place for the slots: %w\n%s", err, slotFolderAdvice)
	}
	return filepath.Join(home, "hench-slots"), nil
}

const slotFolderAdvice = "Set XDG_STATE_HOME to a folder that you can write to and that is not hidden, or work in your checkout with --in-place."

// Home returns the folder, in the one for all slots, that keeps those of a checkout.
func Home(folder, checkout string) string {
	name := strings.TrimLeft(filepath.Base(checkout), ".")
	return filepath.Join(folder, fmt.Sprintf("%s-%.4x", name, sha256.Sum256([]byte(checkout))))
}

// claimPool makes a pool's folder if need be, and returns its path as git would give it.
func claimPool(dir, checkout string) (string, error) {
	err := os.MkdirAll(dir, 0o700) // slots hold copies of the user's keys
	if err == nil && !exists(filepath.Join(dir, ownerFile)) {
		err = os.WriteFile(filepath.Join(dir, ownerFile), []byte(checkout), 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, slotFolderAdvice)
	}
	return filepath.EvalSymlinks(dir)
}

func numbersIn(dir string) (numbers []int) {
	entries, _ := os.ReadDir(dir) // there may be none
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// Kept is a slot that is on disk.
type Kept struct {
	Dir      string // the folder that holds the slot's checkout, and the links beside it
	Checkout string // the root of the user's checkout that the slot is for
	InUse    bool   // a run has the slot, or the slot holds work that has yet to be shelved

	pool   string
	number int
}

// List returns the slots of all checkouts in a folder.
func List(folder string) (slots []Kept) {
	pools, _ := os.ReadDir(folder) // there may be none
	for _, entry := range pools {
		pool := filepath.Join(folder, entry.Name())
		checkout, err := os.ReadFile(filepath.Join(pool, ownerFile))
		if err != nil {
			continue
		}
		for _, number := range numbersIn(pool) {
			_, held := proc.Holder(filepath.Join(stateDir(pool, number), "lock"))
			slots = append(slots, Kept{
				Dir: filepath.Join(pool, strconv.Itoa(number)), Checkout: string(checkout), pool: pool, number: number,
				InUse: held || exists(filepath.Join(stateDir(pool, number), heldWorkFile)),
			})
		}
	}
	return slots
}

// Size is how many bytes the slot's files take.
func (k Kept) Size() (bytes int64) {
	_ = filepath.WalkDir(k.Dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil //nolint:nilerr // what cannot be read is not counted
		}
		if info, err := entry.Info(); err == nil {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}

// Remove deletes the slot, with its entry in the repository, and the folders above it once they hold no other.
func (k Kept) Remove(ctx context.Context, repo *git.Repo) error {
	state := stateDir(k.pool, k.number)
	release, err := proc.Hold(filepath.Join(state, "lock"))
	if err != nil {
		return fmt.Errorf("remove the slot %s: %w", k.Dir, err)
	}
	openFolders(k.Dir)
	var kept ownState
	if _, err = readState(filepath.Join(state, ownStateFile), &kept); err == nil && repo.HasEntry(kept.entryIn(repo), kept.Root) {
		err = repo.DeleteWorktree(ctx, kept.Root)
	}
	if err := errors.Join(err, os.RemoveAll(k.Dir), release(), os.RemoveAll(state)); err != nil {
		return fmt.Errorf("remove the slot %s: %w", k.Dir, err)
	}
	unsaved, _ := filepath.Glob(filepath.Join(k.pool, "unsaved-*"))
	if len(numbersIn(k.pool)) > 0 || len(unsaved) > 0 {
		return nil
	}
	err = os.RemoveAll(k.pool)
	_ = os.Remove(filepath.Dir(k.pool)) // this fails, as it should, if another checkout has slots
	return err
}
