package agent

import (
	"os"

	"hench/internal/secret"
)

// Redactor takes out every secret that the call may come across, and further keys.
func (r Request) Redactor(keys ...string) *secret.Redactor {
	redactor := r.Secrets
	if redactor == nil {
		redactor = secret.FromEnv(os.Environ())
	}
	redactor.Add(append(secret.InEnv(r.Env), secret.Among(keys...)...)...)
	return redactor
}
