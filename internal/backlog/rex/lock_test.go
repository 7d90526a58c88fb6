package rex

import (
	"fmt"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"hench/internal/backlog"
)

// deadPID is above what any system hands out.
const deadPID = 1<<31 - 2

func lockText(pid int) string {
	return fmt.Sprintf(`{"pid":%d,"token":"theirs","timestamp":"2001-01-01T00:00:00.000Z"}`, pid)
}

func TestWriteWaitsForALiveLock(t *testing.T) {
	for _, name := range []string{treeLock, prdLock, prdLock + "/" + ownerFile} {
		synctest.Test(t, func(t *testing.T) {
			before := sampleTree().with(files{name: lockText(os.Getppid())})
			x := newFixture(t, before)
			_, err := x.Update("a", backlog.Change{Title: new("New")})
			wantError(t, err, fmt.Sprintf(".lock is still held by process %d", os.Getppid()))
			x.wantDisk(before)

			time.AfterFunc(lockTimeout/2, func() { _ = os.RemoveAll(x.file(treeLock)); _ = os.RemoveAll(x.file(prdLock)) })
			x.setStatus("a", backlog.Blocked)
		})
	}
}

func TestAbandonedLockIsTakenOver(t *testing.T) {
	for name, left := range map[string]files{
		"dead owner":     {treeLock: lockText(deadPID), prdLock: lockText(deadPID)},
		"folder":         {prdLock + "/" + ownerFile: lockText(deadPID)},
		"never signed":   {treeLock: ""},
		"our pid reused": {treeLock: fmt.Sprintf(`{"pid":%d,"process":"earlier"}`, os.Getpid())},
	} {
		t.Run(name, func(t *testing.T) {
			x := newFixture(t, sampleTree().with(left))
			for name := range left {
				x.must(os.Chtimes(x.file(name), time.Time{}, time.Now().Add(-time.Minute)))
			}
			x.setStatus("a", backlog.Blocked)
			equal(t, x.exists(x.path(treeLock)) || x.exists(x.path(prdLock)), false)
		})
	}
}

func TestUnlockLeavesAnotherOwnersLock(t *testing.T) {
	x := newFixture(t, files{configFile: sampleConfig})
	unlock, err := x.lock()
	x.must(err)
	x.must(os.Remove(x.file(treeLock)))
	x.put(files{treeLock: lockText(1)})
	unlock()
	x.wantDisk(files{configFile: sampleConfig, treeLock: lockText(1)})
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	const writers = 8
	x := newFixture(t, files{"prd_x.json": sampleJSON, treeLock: lockText(deadPID)})
	var group errgroup.Group
	for range writers {
		group.Go(func() error {
			_, _, err := newStore(x.root, ".rex").Add("e", backlog.Task{Title: "Same"})
			return err
		})
	}
	x.must(group.Wait())
	equal(t, len(x.task("e").Children), 1+writers)
}
