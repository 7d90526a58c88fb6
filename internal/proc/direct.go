package proc

import "context"

// Direct runs commands as children of hench itself, any number at a time.
// It suits programs that clean up after themselves, such as git:
// what a command leaves running when it exits is left alone.
type Direct struct{}

// Run implements [Runner].
func (Direct) Run(ctx context.Context, cmd Command) error {
	return supervise(ctx, cmd, executeDirectly)
}
