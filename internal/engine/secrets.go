package engine

import (
	"context"
	"slices"
	"strings"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/secret"
	"hench/internal/slot"
)

// FindSecrets adds the secrets in the user's checkout to the run's redactor.
// A value that the start commit holds does not count as a secret.
func (r *Run) FindSecrets(ctx context.Context, start git.Hash) {
	ctx = context.WithoutCancel(ctx)
	r.Secrets.Except(func(values []string) ([]string, error) { return r.Repo.Held(ctx, start, values) })
	r.Secrets.Add(secret.InCheckout(r.Repo.Root)...)
}

// warnOfSecretInText warns of a secret in the item's own text, which hench leaves as the user wrote it.
func (r *Run) warnOfSecretInText(p *Progress) {
	text := "the text of " + p.Item.Title + " holds a secret, which stays as you wrote it; take it out before you push"
	if r.Secrets.Replace(p.Asked) != p.Asked && r.firstTime(text) {
		r.toCheck(p, text)
	}
}

// checkSecrets refuses work from which the snapshot has removed a secret, so that the agent fixes what put it there.
func checkSecrets(_ context.Context, u *slotUse) (core.Outcome, error) {
	files := u.p.Work.Redacted
	if len(files) == 0 {
		return "", nil
	}
	u.p.Work.Redacted = nil
	u.p.refuse(core.HoldsSecret, "These files held a key or a password from the environment or an env file, which no commit may hold:\n"+
		clip(strings.Join(files, "\n"), 4000)+
		"\n\nEach such value has been replaced by "+secret.Mark+". Have code read the value from the environment, have a recorder filter it out, "+
		"and give tests and examples a made-up value that no env file has.")
	return core.HoldsSecret, nil
}

// treeWithRewritten returns the candidate's tree with the files that the gate has changed, and the paths of those files.
// A file to which the gate writes a secret is left out for the rest of the run.
func (u *slotUse) treeWithRewritten(ctx context.Context, rewritten []string) (git.Hash, []string, error) {
	r, before := u.run, u.p.Entry.Candidate.Tree
	tree, err := u.TreeWithRewritten(ctx, rewritten)
	if err != nil {
		return "", nil, err
	}
	ctx = context.WithoutCancel(ctx)
	leaking, err := slot.FilesWithSecrets(ctx, r.Repo, r.Secrets, before, tree)
	if err != nil || len(leaking) == 0 {
		return tree, rewritten, err
	}
	r.mu.Lock()
	for _, path := range leaking {
		r.changing[path] = true
	}
	r.mu.Unlock()
	r.Journal.Warn("the gate writes a secret to " + joinPaths(leaking) + ", so commits do not take that from it\nHave the tests filter it out.")
	tree, err = r.Repo.TreeWith(ctx, tree, before, leaking)
	return tree, slices.DeleteFunc(rewritten, func(path string) bool { return slices.Contains(leaking, path) }), err
}
