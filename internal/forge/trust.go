package forge

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Trust says whose words may reach an agent. It is safe for concurrent use.
type Trust struct {
	Tracker Tracker // required
	// Listed names the accounts whose comments count though they cannot write.
	Listed []string

	writers sync.Map // from a User to whether it can write
}

// Forget drops the cached rights, since an account may have lost them.
func (t *Trust) Forget() { t.writers.Clear() }

// CanWrite reports whether an account has write access.
func (t *Trust) CanWrite(ctx context.Context, user User) (bool, error) {
	if known, ok := t.writers.Load(user); ok || user.Login == "" {
		return known == true, nil
	}
	can, err := t.Tracker.CanWrite(ctx, user)
	if err != nil {
		return false, fmt.Errorf("ask for the rights of %s: %w", user.Login, err)
	}
	t.writers.Store(user, can)
	return can, nil
}

// Counts reports whether an account's comments count.
func (t *Trust) Counts(ctx context.Context, user User) (bool, error) {
	if t.IsListed(user) {
		return true, nil
	}
	return t.CanWrite(ctx, user)
}

// IsListed reports whether an account is in Listed. An app must be listed with
// the suffix [bot], since a person may have the same name.
func (t *Trust) IsListed(user User) bool {
	login := user.Login
	if user.Bot {
		login = strings.TrimSuffix(login, "[bot]") + "[bot]"
	}
	return login != "" && slices.ContainsFunc(t.Listed, func(listed string) bool { return strings.EqualFold(strings.TrimPrefix(listed, "@"), login) })
}
