package git

import (
	"context"
	"errors"
	"fmt"
	"os"
)

// InitScratch makes dir a repository on the branch main, in which author makes the commits.
// The user's template folder, ignore rules and attributes do not apply to it.
func InitScratch(ctx context.Context, dir, author, email string) (*Repo, error) {
	r := &Repo{Root: dir, Timeout: DefaultTimeout}
	if err := r.run(ctx, "init", "--quiet", "--template=", "--initial-branch=main"); err != nil {
		return nil, fmt.Errorf("%w\nhench needs git 2.38 or later on PATH, and a folder that it can write to.", err)
	}
	for _, setting := range [][2]string{
		{"user.name", author},
		{"user.email", email},
		// Git reads these two from the user's home even with no global configuration.
		{"core.excludesFile", os.DevNull},
		{"core.attributesFile", os.DevNull},
	} {
		if err := r.run(ctx, "config", "--local", setting[0], setting[1]); err != nil {
			return nil, err
		}
	}
	return Open(ctx, dir)
}

// CommitAll commits every file that is not ignored.
func (r *Repo) CommitAll(ctx context.Context, message string) error {
	if err := r.run(ctx, "add", "--all"); err != nil {
		return err
	}
	return r.run(ctx, "commit", "--quiet", "--message", message)
}

// IgnoreUserConfig keeps the user's and the system's configuration, and so their hooks
// and signing, from every git that this process starts from now on.
func IgnoreUserConfig() error {
	return errors.Join(
		os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull),
		os.Setenv("GIT_CONFIG_NOSYSTEM", "1"),
		os.Unsetenv("GIT_CONFIG_COUNT"),
	)
}
