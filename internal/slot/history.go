package slot

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"hench/internal/git"
)

// agentRepo is the repository that a slot's processes see in one of its folders.
type agentRepo interface {
	repo() *git.Repo
	// show puts HEAD and the index at the files' position.
	show(ctx context.Context, f *repoFiles) error
	// tips maps the refs that the repository had at the last show to their commits.
	tips() map[string]git.Hash
	// moved reports whether a scan of the files shows that HEAD has left their position.
	moved(f *repoFiles, scan *git.Status) bool
	// restore undoes what an agent has done to any refs that matter.
	restore(ctx context.Context, f *repoFiles) error
	// openSubmodule gives a submodule's files their view and their agent's repository.
	openSubmodule(ctx context.Context, s *Slot, sub *repoFiles, root string) error
}

// marks holds the stamps of a repository's reflogs and index.
// They show whether anything has used git there, without starting a process.
type marks struct{ HeadLog, Stashes, Index git.Stamp }

func marksOf(repo *git.Repo) marks {
	return marks{HeadLog: repo.HeadLog().Stamp(), Stashes: repo.StashLog().Stamp(), Index: repo.IndexStamp()}
}

// history is what an agent has done in its repository. Its commits have been copied to the user's.
type history struct {
	head    git.Hash
	remotes []git.Hash // the tips of the repository's remote branches
	strays  []stray
	removed []string // the paths that the agent has taken out of the index
	fault   string
}

// stray is work that the agent committed or stashed, and then took out of the files.
type stray struct {
	commit git.Hash
	stash  bool
}

// readHistory finds what the agent has done in its repository.
// It runs git through the slot's keeper, since the agent may have written the repository's config.
func (f *repoFiles) readHistory(ctx context.Context, s *Slot, scan *git.Status) (history, error) {
	past := history{head: f.at.Head}
	repo := f.agent.repo()
	asked := repo.WithWorkTree(repo.Root, repo.GitDir).WithRunner(s.keeper)
	now := marksOf(repo)
	if now.Index != f.marks.Index {
		staged, _ := asked.StagedChanges(ctx, f.at.Head) // an index that cannot be read tells nothing
		past.readIndex(staged)
	}
	operations := repo.Operations()
	if i := slices.IndexFunc(operations, func(op git.Operation) bool { return op.Replays }); i >= 0 {
		past.fault = cmp.Or(past.fault, fmt.Sprintf("A git %s was left half done.", operations[i].Name))
	}
	reflogsUnchanged := now.HeadLog == f.marks.HeadLog && now.Stashes == f.marks.Stashes
	if reflogsUnchanged && len(operations) == 0 && !f.agent.moved(f, scan) {
		return past, nil
	}

	if head, _ := asked.Resolve(ctx, "HEAD^{commit}"); head != "" {
		past.head = head
	}
	tips, _ := asked.Tips(ctx)
	for name, commit := range tips {
		if strings.HasPrefix(name, "refs/remotes/") {
			past.remotes = append(past.remotes, commit)
		}
	}
	past.strays = f.findStrays(ctx, asked, past.head, tips)
	if repo.CommonDir != f.user.CommonDir {
		span := git.Range{From: past.head, Not: f.known()}
		for _, stray := range past.strays {
			span.Also = append(span.Also, stray.commit)
		}
		if err := f.user.ImportObjects(ctx, filepath.Join(repo.CommonDir, "objects"), span); err != nil {
			// The work is taken from the files, so a repository that the agent has broken costs only its commit messages.
			past = history{head: f.at.Head, fault: past.fault}
		}
	}
	if err := f.agent.restore(ctx, f); err != nil {
		return past, err
	}
	f.marks = marksOf(repo)
	return past, nil
}

func (h *history) readIndex(staged []git.Change) {
	for _, change := range staged {
		if change.Unmerged {
			h.fault = fmt.Sprintf("A merge or rebase was left half done, with a conflict in %s.", change.Path)
		} else if change.Deleted {
			h.removed = append(h.removed, change.Path)
		}
	}
}

// known lists the commits that were there before the agent came.
func (f *repoFiles) known() []git.Hash {
	return append(slices.Collect(maps.Values(f.agent.tips())), f.at.Head)
}

// findStrays looks in the reflogs for new stashes, and for commits that HEAD has left behind.
// Of those commits it takes the latest, and any that a ref points at.
func (f *repoFiles) findStrays(ctx context.Context, repo *git.Repo, head git.Hash, tips map[string]git.Hash) (strays []stray) {
	for _, move := range repo.StashLog().Since(f.marks.Stashes) {
		strays = append(strays, stray{commit: move.To, stash: true})
	}
	atTips := slices.Collect(maps.Values(tips))
	saved := []git.Hash{head}
	isLast := true
	for _, move := range slices.Backward(repo.HeadLog().Since(f.marks.HeadLog)) {
		if !move.IsCommit() || !isLast && !slices.Contains(atTips, move.To) {
			continue
		}
		isLast = false
		holdsIt := func(commit git.Hash) bool {
			holds, err := repo.IsAncestor(ctx, move.To, commit)
			return holds || err != nil
		}
		if !slices.ContainsFunc(saved, holdsIt) {
			strays = append(strays, stray{commit: move.To})
			saved = append(saved, move.To)
		}
	}
	return strays
}

// takeCommits keeps the messages of the agent's commits, and sees to it that the work
// differs from its base by the agent's changes alone, wherever the agent made them.
func (f *repoFiles) takeCommits(ctx context.Context, past history, work *Work) error {
	if past.head == f.at.Head {
		return nil
	}
	own, origin, err := f.ownCommits(ctx, past.head)
	if err != nil {
		return err
	}
	switch origin {
	case f.at.Head:
		unpushed, err := f.user.Log(ctx, git.Range{From: past.head, Not: append(past.remotes, origin)})
		if err != nil {
			return err
		}
		if len(unpushed) < len(own) {
			work.Pushed = own[len(unpushed)].Hash
			own = unpushed
		}
	case "": // the agent began a history of its own, so the files are all that there is to go by
	default:
		changes, err := f.user.Changes(ctx, origin, work.Tree)
		if err != nil {
			return err
		}
		if work.Tree, err = f.user.TreeWith(ctx, f.at.Head, work.Tree, git.Paths(changes)); err != nil {
			return err
		}
	}

	base, err := f.user.Log(ctx, git.Range{From: f.at.Head, Max: 1})
	if err != nil {
		return err
	}
	for _, commit := range slices.Backward(own) {
		// An amended base carries the message of the work before, trailers and all.
		if commit.Message != base[0].Message && !slices.Contains(work.Messages, commit.Message) {
			work.Messages = append(slices.Clip(work.Messages), commit.Message)
		}
	}
	return nil
}

// ownCommits lists the commits up to head that the agent made, newest first, and the commit that they start from.
func (f *repoFiles) ownCommits(ctx context.Context, head git.Hash) (own []git.Commit, origin git.Hash, err error) {
	onBase, err := f.user.IsAncestor(ctx, f.at.Head, head)
	if err != nil {
		return nil, "", err
	}
	if onBase {
		own, err = f.user.Log(ctx, git.Range{From: head, Not: []git.Hash{f.at.Head}})
		return own, f.at.Head, err
	}
	own, err = f.user.Log(ctx, git.Range{From: head, Not: f.known()})
	if len(own) == 0 {
		return nil, head, err
	}
	return own, own[len(own)-1].Parent, err
}
