package agent

import (
	"os"

	"hench/internal/secret"
)

// Redactor returns the redactor for the call, after adding the secrets in r.Env and the given keys to it.
func (r Request) Redactor(keys ...string) *secret.Redactor {
	redactor := r.Secrets
	if redactor == nil {
		redactor = secret.FromEnv(os.Environ())
	}
	redactor.Add(append(secret.InEnv(r.Env), secret.Among(keys...)...)...)
	return redactor
}
