package rex

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/uuid"

	"hench/internal/proc"
)

const (
	treeLock  = "tree.lock"
	prdLock   = "prd.lock"
	ownerFile = "owner.json" // in a lock that is a folder

	lockRetry   = 50 * time.Millisecond
	lockTimeout = 10 * time.Second
	// emptyLockGrace is how long the maker of an empty lock has to write its owner into it.
	emptyLockGrace = 5 * time.Second
)

// processToken tells this process from a dead one that had the same pid, as is usual in a container.
var processToken = sync.OnceValue(uuid.NewString)

// lockOwner is what a lock holds.
type lockOwner struct {
	PID       int    `json:"pid"`
	Token     string `json:"token"`
	Timestamp string `json:"timestamp"`
	Process   string `json:"process,omitempty"` // only hench writes it
}

// lock takes the locks at paths, which share a folder, in order.
func lock(paths ...string) (unlock func(), err error) {
	owner := lockOwner{os.Getpid(), uuid.NewString(), timestamp(time.Now()), processToken()}
	data, err := json.Marshal(owner)
	if err != nil {
		return nil, err
	}
	// The lock is written first and then linked into place, so that no process sees it without its owner.
	written := paths[0] + "." + owner.Token
	if err := os.WriteFile(written, data, newFileMode); err != nil {
		return nil, fmt.Errorf("take lock: %w", err)
	}
	defer func() { _ = os.Remove(written) }()

	var held []string
	unlock = func() {
		for _, path := range slices.Backward(held) {
			if readOwner(path).Token == owner.Token {
				_ = os.RemoveAll(path) // a lock that stays is taken over once this process has ended
			}
		}
	}
	deadline := time.Now().Add(lockTimeout)
	for _, path := range paths {
		if err := acquire(path, written, data, deadline); err != nil {
			unlock()
			return nil, err
		}
		held = append(held, path)
	}
	return unlock, nil
}

func acquire(path, written string, data []byte, deadline time.Time) error {
	for {
		err := os.Link(written, path)
		if err != nil && !errors.Is(err, fs.ErrExist) {
			err = makeFolderLock(path, data) // the file system may have no hard links
		}
		if err == nil {
			return nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("take lock: %w", err)
		}
		if abandoned(path) && clearAbandoned(path) {
			continue
		}
		if !time.Now().Before(deadline) {
			return fmt.Errorf("%s is still held by process %d after %v; "+
				"wait for it to finish, or remove the lock if that process is not rex or hench", path, readOwner(path).PID, lockTimeout)
		}
		time.Sleep(lockRetry)
	}
}

func makeFolderLock(path string, data []byte) error {
	if err := os.Mkdir(path, 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(path, ownerFile), data, newFileMode); err != nil {
		return errors.Join(err, os.RemoveAll(path))
	}
	return nil
}

// readOwner returns the zero owner for a lock that is gone or does not parse.
func readOwner(path string) lockOwner {
	data, err := os.ReadFile(path)
	if err != nil {
		data, _ = os.ReadFile(filepath.Join(path, ownerFile))
	}
	var owner lockOwner
	_ = json.Unmarshal(data, &owner)
	return owner
}

// abandoned reports whether the lock has no owner left to release it.
func abandoned(path string) bool {
	switch owner := readOwner(path); {
	case owner.PID <= 0:
		info, err := os.Lstat(path)
		return err == nil && time.Since(info.ModTime()) > emptyLockGrace
	case owner.PID == os.Getpid():
		return owner.Process != "" && owner.Process != processToken()
	default:
		// The owner is read again, since it may have released the lock and ended, and another process may have taken the lock.
		return !proc.Alive(owner.PID) && readOwner(path) == owner
	}
}

// clearAbandoned removes an abandoned lock, and reports whether it did.
// Waiting processes take turns and check again first.
// Otherwise the slower of two would remove the lock that the faster had just taken.
func clearAbandoned(path string) bool {
	turn := flock.New(path + ".takeover")
	if ok, _ := turn.TryLock(); !ok {
		return false
	}
	defer func() { _ = turn.Unlock() }()
	return abandoned(path) && os.RemoveAll(path) == nil
}
