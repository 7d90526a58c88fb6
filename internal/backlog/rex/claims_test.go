package rex

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"hench/internal/backlog"
	"hench/internal/core"
)

func liveClaims(t *testing.T, c *Claims) map[core.ItemID]backlog.Claim {
	t.Helper()
	live, err := c.Live()
	equal(t, err, nil)
	return live
}

func storeClaims(t *testing.T, c *Claims, text string) {
	t.Helper()
	equal(t, os.MkdirAll(c.dir, 0o777), nil)
	equal(t, os.WriteFile(c.path(), []byte(text), 0o666), nil)
}

func claimText(id, worktree string, pid int, more string) string {
	return fmt.Sprintf(`%q:{"taskId":%[1]q,"worktreeRoot":%q,"pid":%d,"expiresAt":"2999-01-01T00:00:00.000Z"%s}`, id, worktree, pid, more)
}

func TestClaimOfARun(t *testing.T) {
	common := t.TempDir()
	mine, other := OpenClaims(common, "/mine"), OpenClaims(common, "/other")
	hold := core.Hold{ResolutionDetail: "done", RequestedAt: "then"}
	wantHeld := func(c *Claims, want bool) {
		t.Helper()
		held, err := c.Hold("a", hold)
		equal(t, err, nil)
		equal(t, held, want)
	}
	wantHeld(mine, false)
	equal(t, mine.Take("a"), nil)
	for _, err := range []error{other.Take("a"), other.Renew("a"), other.Mark("a")} {
		equal(t, errors.Is(err, backlog.ErrClaimed), true)
	}
	wantHeld(other, false)
	wantHeld(mine, true)
	equal(t, errors.Join(other.Release("a"), mine.Renew("a"), mine.Mark("a")), nil)
	equal(t, liveClaims(t, mine)["a"], backlog.Claim{Worktree: "/mine", PID: os.Getpid(), Mine: true, Run: true, Hold: &hold})

	equal(t, mine.Take("a"), nil)
	equal(t, liveClaims(t, other)["a"], backlog.Claim{Worktree: "/mine", PID: os.Getpid(), Run: true})
	equal(t, errors.Join(mine.Release("a"), other.Take("a")), nil)
}

func TestClaimsOfOtherProcesses(t *testing.T) {
	c := OpenClaims(t.TempDir(), "/mine")
	storeClaims(t, c, `{"version":1,"claims":{"odd":5,`+
		claimText("run", "/mine", os.Getppid(), `,"holdsCompletion":true,"new":{"x":1}`)+","+
		claimText("dead", "/other", deadPID, `,"holdsCompletion":true`)+","+
		claimText("kept", "/other", deadPID, `,"reason":"uncommitted-work"`)+"}}")
	equal(t, errors.Is(c.Take("run"), backlog.ErrClaimed), true)
	equal(t, errors.Is(c.Take("kept"), backlog.ErrClaimed), true)
	equal(t, errors.Join(c.Release("run"), c.Take("dead"), c.Mark("marked")), nil)

	data, err := os.ReadFile(c.path())
	equal(t, err, nil)
	equal(t, gjson.GetBytes(data, `[claims.@keys,claims.run.new.x,claims.marked.reason]`).Raw,
		`[["dead","kept","marked","run"],1,"uncommitted-work"]`)
}

func TestClaimsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := OpenClaims(t.TempDir(), "/mine")
		storeClaims(t, c, "{corrupt")
		equal(t, errors.Join(c.Take("a"), c.Mark("b")), nil)
		time.Sleep(claimLife - time.Minute)
		equal(t, c.Renew("a"), nil)
		equal(t, len(liveClaims(t, c)), 2)
		time.Sleep(time.Minute)
		equal(t, len(liveClaims(t, c)), 1)
	})
}

func TestClaimsOutsideGit(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	c := OpenClaims("", dir)
	equal(t, errors.Join(c.Take("a"), c.Renew("a"), c.Mark("b"), c.Release("b")), nil)
	equal(t, len(liveClaims(t, c)), 0)
	left, err := filepath.Glob("*")
	equal(t, err, nil)
	equal(t, left, nil)
}

func TestOneWorktreeWinsAClaim(t *testing.T) {
	common := t.TempDir()
	var winners atomic.Int32
	var wg sync.WaitGroup
	for n := range 8 {
		wg.Go(func() {
			if err := OpenClaims(common, fmt.Sprint("/w", n)).Take("a"); err == nil {
				winners.Add(1)
			} else if !errors.Is(err, backlog.ErrClaimed) {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	equal(t, winners.Load(), 1)
}
