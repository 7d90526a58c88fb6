package project

import (
	"context"
	"os"

	"hench/internal/git"
	"hench/internal/secret"
)

// Secrets returns those of a run that began at start, as far as another process can know them.
func (p *Project) Secrets(ctx context.Context, start git.Hash) *secret.Redactor {
	secrets := secret.FromEnv(os.Environ())
	secrets.Except(func(values []string) ([]string, error) { return p.Repo.Held(ctx, start, values) })
	secrets.Add(secret.InCheckout(p.Repo.Root)...)
	return secrets
}
