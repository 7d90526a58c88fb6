package workspace

import (
	"context"
	"fmt"
	"slices"

	"hench/internal/git"
)

// indexMode says what a snapshot takes from the agent's index.
type indexMode bool

const (
	filesOnly indexMode = false
	// keepRemovals lets a file go that the agent has stopped tracking, and has git ignore.
	keepRemovals indexMode = true
)

// regain undoes whatever was done to HEAD, the branch and the index, and keeps the files.
// What only the agent's commits held goes into work.
func (w *Workspace) regain(ctx context.Context, work *Work, mode indexMode) error {
	if err := w.findStrays(ctx, work); err != nil {
		return err
	}
	ops := w.Repo.Operations()
	moved := w.scan.Head != w.mark.Tip || w.scan.Branch != w.mark.Branch
	if !moved && len(ops) == 0 && !w.indexIsForeign() {
		return nil
	}
	w.releaseIndex()

	if i := slices.IndexFunc(w.scan.Entries, func(e git.Entry) bool { return e.Unmerged }); i >= 0 {
		work.Fault = fmt.Sprintf("A merge or rebase was left half done, with a conflict in %s.", w.scan.Entries[i].Path)
	} else if i := slices.IndexFunc(ops, func(op git.Operation) bool { return op.Name == "rebase" || op.Name == "am" }); i >= 0 {
		work.Fault = fmt.Sprintf("A git %s was left half done.", ops[i].Name)
	}
	staged, err := w.Repo.StagedChanges(ctx, w.mark.Tip)
	if err != nil {
		return err
	}
	var removed []string
	for _, change := range staged {
		if mode == keepRemovals && change.Deleted && w.isWork(change.Path) && under(change.Path, w.scan.Ignored) {
			removed = append(removed, change.Path)
		}
	}
	if w.scan.Head != w.mark.Tip && w.scan.Head != "" {
		if err := w.takeCommits(ctx, work); err != nil {
			return err
		}
	}
	if err := w.returnToTip(ctx, ops); err != nil {
		return err
	}
	if err := w.Repo.Unstage(ctx, removed); err != nil {
		return err
	}
	err = w.Rescan(ctx)
	for _, change := range staged {
		if change.Added && len(work.forced) < 20 && w.isWork(change.Path) && under(change.Path, w.scan.Ignored) {
			work.forced = append(work.forced, change.Path)
		}
	}
	return err
}

func (w *Workspace) returnToTip(ctx context.Context, ops []git.Operation) error {
	// The index goes first, since git will not quit some operations over a conflict.
	if len(ops) > 0 {
		if err := w.Repo.ResetIndex(ctx, w.mark.Tip); err != nil {
			return err
		}
	}
	for _, op := range ops {
		if err := w.Repo.Quit(ctx, op); err != nil {
			return err
		}
	}
	var err error
	if w.mark.Branch != "" {
		err = w.Repo.Attach(ctx, w.mark.Branch)
	} else if w.scan.Head != w.mark.Tip {
		err = w.Repo.Detach(ctx, w.mark.Tip)
	}
	if err != nil {
		return err
	}
	err = w.Repo.Reset(ctx, w.mark.Tip)
	w.headLog = w.Repo.HeadLog().Stamp()
	return err
}

// takeCommits keeps the messages of the agent's commits, and sees to it that the
// files differ from the tip by the agent's changes alone, wherever it made them.
func (w *Workspace) takeCommits(ctx context.Context, work *Work) error {
	head := w.scan.Head
	own, origin, err := w.ownCommits(ctx, head)
	if err != nil {
		return err
	}
	if origin == w.mark.Tip {
		unpushed, err := w.Repo.Log(ctx, git.Range{From: head, Not: []git.Hash{origin}, NotPushed: true})
		if err != nil {
			return err
		}
		if len(unpushed) < len(own) {
			work.Pushed, own = own[len(unpushed)].Hash, unpushed
		}
	} else if origin != "" {
		if err := w.transplant(ctx, origin, w.mark.Tip); err != nil {
			return err
		}
	}
	tip, err := w.Repo.Log(ctx, git.Range{From: w.mark.Tip, Max: 1})
	if err != nil {
		return err
	}
	for _, commit := range slices.Backward(own) {
		// An amended tip carries the message of the work before, trailers and all.
		if commit.Message != tip[0].Message && !slices.Contains(work.Messages, commit.Message) {
			work.Messages = append(slices.Clip(work.Messages), commit.Message)
		}
	}
	return nil
}

// ownCommits lists the commits up to head that the agent made, newest first, and the commit that they start from.
func (w *Workspace) ownCommits(ctx context.Context, head git.Hash) (own []git.Commit, origin git.Hash, err error) {
	onTip, err := w.Repo.IsAncestor(ctx, w.mark.Tip, head)
	if err != nil {
		return nil, "", err
	}
	if onTip {
		own, err = w.Repo.Log(ctx, git.Range{From: head, Not: []git.Hash{w.mark.Tip}})
		return own, w.mark.Tip, err
	}
	own, err = w.Repo.Log(ctx, git.Range{From: head, Not: append(slices.Clip(w.tips), w.mark.Tip)})
	if len(own) == 0 {
		return nil, head, err
	}
	return own, own[len(own)-1].Parent, err
}

// transplant moves the checkout's changes from one commit onto another, file by file:
// where the two differ in a file that has not been changed, it becomes onto's.
func (w *Workspace) transplant(ctx context.Context, from, onto git.Hash) error {
	if err := w.Repo.ResetIndex(ctx, from); err != nil {
		return err
	}
	scan, err := w.Repo.Status(ctx)
	if err != nil {
		return err
	}
	changed := map[string]bool{}
	for _, entry := range scan.Entries {
		changed[entry.Path] = changed[entry.Path] || entry.Unstaged
	}
	between, err := w.Repo.Changes(ctx, from, onto)
	if err != nil {
		return err
	}
	var paths []string
	for _, change := range between {
		if !changed[change.Path] {
			paths = append(paths, change.Path)
		}
	}
	return w.Repo.Restore(ctx, onto, paths)
}
