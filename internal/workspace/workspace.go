// Package workspace turns a checkout into work, and work into commits.
// It takes snapshots, shelves them, rolls them back and lands them.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"hench/internal/git"
)

// ErrNoCommit refuses a branch that has no commit.
var ErrNoCommit = errors.New("this branch has no commit yet, so there is nothing to go back to\nMake one first: git commit --allow-empty -m \"Start the project\"")

// Mark is what must be known of the start of an attempt to undo it, after a crash too.
type Mark struct {
	Branch git.Branch `json:"branch"`
	Tip    git.Hash   `json:"tip"` // to Recover, empty means wherever HEAD is
	// Ignored lists what git ignored. It stays out of snapshots whatever becomes of the rules.
	Ignored []string `json:"ignored,omitempty"`
	// Source lists the paths of the source of work. Changes there are not work, and join the next commit.
	Source []string `json:"source,omitempty"`
	// Private lists hench's own files and the user's uncommitted settings, which join no commit.
	Private []string `json:"private,omitempty"`
	// Backup is the tip with the uncommitted files of the source, if there were any when the run began.
	Backup git.Hash `json:"backup,omitempty"`
	// HeadLog and Stashes are where the reflogs ended.
	HeadLog git.Stamp `json:"headLog"`
	Stashes git.Stamp `json:"stashes"`
}

// Options says which paths of a checkout are not the agent's. All are from the repo's root.
type Options struct {
	Source   []string // see Mark
	Own      []string // hench's own folders
	Settings []string // settings files, which need not be committed
}

// Workspace is a checkout that one run has to itself.
type Workspace struct {
	Repo *git.Repo

	mark          Mark
	tipTree       git.Hash
	tips          []git.Hash // of all refs, when the run began
	options       Options
	landed        git.Hash // the last commit that the run made
	lastCandidate git.Hash // which that was made of, while the branch is still there

	scan        git.Status   // the latest
	index       git.Stamp    // of the index as hench last wrote it
	begun       git.Stamp    // of the index as the attempt found it
	overlooked  []string     // the files that the user has told git to overlook, in order
	head        [3]git.Stamp // at that scan
	headLog     git.Stamp
	stashes     git.Stamp
	unignored   []string // the user's files that landed work has stopped ignoring
	lastShelved shelved
	guarded     []guardedFile
	watch       *git.Watch
	stager      *git.Stager // started ahead of need
}

// Open scans a checkout that is on a branch, with no operation half done.
func Open(ctx context.Context, repo *git.Repo, opts Options) (*Workspace, error) {
	scan, err := repo.RefreshedStatus(ctx)
	if err != nil {
		return nil, err
	}
	if ops := repo.Operations(); len(ops) > 0 {
		return nil, fmt.Errorf("a git %s is in progress in %s\nFinish or abort it first; `git status` says how.", ops[0].Name, repo.Root)
	}
	if scan.Head == "" {
		return nil, ErrNoCommit
	}
	w := &Workspace{Repo: repo, scan: scan, options: opts}
	w.mark = Mark{Branch: scan.Branch, Ignored: scan.Ignored, Source: opts.Source, Private: slices.Clone(opts.Own)}
	for _, entry := range scan.Entries {
		if under(entry.Path, opts.Settings) {
			w.mark.Private = append(w.mark.Private, entry.Path)
		}
	}
	var asking errgroup.Group
	asking.Go(func() (err error) { w.overlooked, err = repo.Overlooked(ctx); return err })
	asking.Go(func() (err error) { w.tips, err = repo.Tips(ctx); return err })
	asking.Go(func() error { return w.setTip(ctx, scan.Head) })
	return w, asking.Wait()
}

func (w *Workspace) setTip(ctx context.Context, tip git.Hash) (err error) {
	w.mark.Tip = tip
	w.tipTree, err = w.Repo.TreeOf(ctx, tip)
	return err
}

// Branch is the branch that work lands on. It is empty while HEAD is detached.
func (w *Workspace) Branch() git.Branch { return w.mark.Branch }

// Tip is the branch's last good commit.
func (w *Workspace) Tip() git.Hash { return w.mark.Tip }

// Landed is the last commit that the run made.
func (w *Workspace) Landed() git.Hash { return w.landed }

// Options returns what the workspace was opened with.
func (w *Workspace) Options() Options { return w.options }

// StartBranch makes a branch at the tip, checks it out, and lands work there from now on.
func (w *Workspace) StartBranch(ctx context.Context, branch git.Branch) error {
	if err := w.Repo.StartBranch(ctx, branch); err != nil {
		return err
	}
	w.mark.Branch = branch
	return nil
}

// RequireClean fails, with their names, if the checkout held changes of the user's at the latest scan.
// Files that no snapshot would take are no obstacle, since hench never touches them.
func (w *Workspace) RequireClean() error {
	const shown = 20
	var names []string
	filter := w.newFilter()
	for _, entry := range w.scan.Entries {
		if w.isWork(entry.Path) && (!entry.Untracked || filter.reason(entry.Path) == "") {
			names = append(names, entry.Path)
		}
	}
	if len(names) == 0 {
		return nil
	}
	if len(names) > shown {
		names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
	}
	return fmt.Errorf("the working tree is not clean; it has uncommitted changes:\n  %s\nCommit them, or put them aside with `git stash -u -- FILE...`.", strings.Join(names, "\n  "))
}

// Begin notes how things stand before an agent or a gate gets at the checkout.
func (w *Workspace) Begin(onTop bool) Mark {
	// On top of failed work, the ignore rules may be that work's.
	if !onTop {
		w.mark.Ignored = slices.Concat(w.scan.Ignored, w.unignored)
	}
	w.index, w.begun = git.Stamp{}, w.Repo.IndexStamp()
	w.headLog, w.stashes = w.Repo.HeadLog().Stamp(), w.Repo.StashLog().Stamp()
	w.mark.HeadLog, w.mark.Stashes = w.headLog, w.stashes
	w.guard()
	return w.mark
}

// scratch is a view of the checkout with an empty index of its own.
func (w *Workspace) scratch() *git.Repo {
	index := filepath.Join(w.Repo.GitDir, "hench", "scratch-index")
	_ = os.Remove(index + ".lock") // only the holder of the checkout uses it, so a lock is a dead run's
	_ = os.Remove(index)
	return w.Repo.WithIndex(index)
}

// isWork reports whether a change at path can be an attempt's work.
func (w *Workspace) isWork(path string) bool {
	return !under(path, w.mark.Source) && !under(path, w.mark.Private)
}

// under reports whether path is one of roots, or lies below one.
func under(path string, roots []string) bool {
	for _, root := range roots {
		if rest, ok := strings.CutPrefix(path, strings.TrimSuffix(root, "/")); ok && (rest == "" || rest[0] == '/') {
			return true
		}
	}
	return false
}
