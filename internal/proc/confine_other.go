//go:build !linux

package proc

// CanConfine reports whether this system can honour [KeeperOptions.Writable].
func CanConfine() bool { return false }

// CanConfineSignals reports whether the processes of a confined keeper can signal only each other.
func CanConfineSignals() bool { return false }

func confined([]string, func() error) error { return ErrCannotConfine }
