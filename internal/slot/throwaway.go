package slot

import (
	"context"
	"sync"
	"time"

	"hench/internal/git"
)

const (
	// tipsLifetime is how long the agents' repositories go by one reading of the user's refs.
	tipsLifetime = time.Minute
	// maxStaged is how many entries a scan may have before the HEAD of hench's view is moved up, since each one slows later scans.
	maxStaged = 50
)

// template makes the agents' repositories for one of the user's. It is safe for concurrent use.
type template struct {
	*git.Template

	mu     sync.Mutex
	latest map[string]git.Hash
	read   time.Time
}

func newTemplate(ctx context.Context, repo *git.Repo) (*template, error) {
	made, err := repo.NewTemplate(ctx)
	return &template{Template: made}, err
}

func (t *template) tips(ctx context.Context) (map[string]git.Hash, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.read) > tipsLifetime {
		tips, err := t.Of.Tips(ctx)
		if err != nil {
			return nil, err
		}
		t.latest = tips
		t.read = time.Now()
	}
	return t.latest, nil
}

// throwaway is an agent's repository that is made anew for each command.
type throwaway struct {
	template *template
	root     string
	host     *ownHost
	shown    map[string]git.Hash
}

func (t *throwaway) repo() *git.Repo { return t.template.View(t.root) }

func (t *throwaway) show(ctx context.Context, f *repoFiles) (err error) {
	if t.shown, err = t.template.tips(ctx); err != nil {
		return err
	}
	if f.prefix == "" && f.at.AtTip && len(f.scan.Entries) > maxStaged {
		if err := f.view.Detach(ctx, f.at.Head); err != nil {
			return err
		}
	}
	return t.template.Make(git.Throwaway{Root: t.root, Head: f.at.Head, Branch: f.at.Branch, Tips: t.shown, Index: f.index})
}

func (t *throwaway) tips() map[string]git.Hash { return t.shown }

func (*throwaway) moved(*repoFiles, *git.Status) bool { return false } // the scan shows the HEAD of hench's view, not the agent's

func (*throwaway) restore(context.Context, *repoFiles) error { return nil }

func (t *throwaway) openSubmodule(ctx context.Context, _ *Slot, sub *repoFiles, root string) error {
	template, err := newTemplate(ctx, sub.user)
	if err != nil {
		return err
	}
	sub.agent = &throwaway{template: template, root: root, host: t.host}
	sub.view = t.host.confine(sub.user.WithWorkTree(root, sub.user.GitDir).WithIndex(sub.index))
	return sub.loadTree(ctx)
}
