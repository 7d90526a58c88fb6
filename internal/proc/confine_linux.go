package proc

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These are the versions of Landlock's ABI that added the features which hench uses.
const (
	abiWithRenames  = 2
	abiWithTruncate = 3
	abiWithScopes   = 6
)

const (
	fileReads    = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
	fileWrites   = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	folderWrites = fileWrites | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO |
		unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

// systemPaths lists the devices and system folders that ordinary programs write.
// It names single devices, since all of /dev would include the disks.
// Processes write to /proc to name their threads, and browsers to set up their own sandbox.
func systemPaths() []string {
	return []string{
		"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom",
		"/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm", "/dev/mqueue",
		"/dev/kvm", "/dev/dri", "/dev/kfd", "/dev/dxg", "/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia0",
		"/proc",
	}
}

// CanConfine reports whether this system can honour [KeeperOptions.Writable].
func CanConfine() bool { return landlockABI() >= abiWithRenames }

// CanConfineSignals reports whether the processes of a confined keeper can signal only each other.
func CanConfineSignals() bool { return landlockABI() >= abiWithScopes }

// landlockABI returns the version of Landlock, or zero where it is missing or switched off.
func landlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

// confined calls start on a thread that can write only to writable.
// A child inherits the thread's limits, so the keeper is confined from
// its first instruction, and a failure shows at once. Confining a whole Go process instead would need cgo.
//
// Landlock cannot protect a part of a writable folder, and does not restrict changes to modes, owners and times.
// It also stops setuid programs and mounts, so sudo, bubblewrap and rootless containers do not work under it.
func confined(writable []string, start func() error) error {
	if !CanConfine() {
		return ErrCannotConfine
	}
	return onOwnThread(func() error {
		if err := confineThread(slices.Concat(systemPaths(), writable)); err != nil {
			return fmt.Errorf("confine its writes: %w", err)
		}
		return start()
	})
}

// onOwnThread calls f on a thread that is discarded afterwards.
// It avoids the main thread, whose confinement would decide who may signal the process.
func onOwnThread(f func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread() // f's thread is never unlocked, so that nothing else runs on it
		if unix.Gettid() == os.Getpid() {
			defer runtime.UnlockOSThread() // while it is locked, the next goroutine gets another
			result <- onOwnThread(f)
			return
		}
		result <- f()
	}()
	return <-result
}

func confineThread(writable []string) error {
	var writes uint64 = folderWrites
	if landlockABI() < abiWithTruncate {
		writes &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	var grants []grant
	for _, path := range writable {
		grants = append(grants, grant{path: path, access: writes})
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: writes}
	if CanConfineSignals() { // a careless pkill then reaches only the keeper's own processes
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	return restrictThread(attr, grants)
}

// grant allows some kinds of access at and below a path.
type grant struct {
	path   string
	access uint64
}

// restrictThread adds a Landlock layer to this thread, which denies the handled kinds of access unless granted.
func restrictThread(attr unix.LandlockRulesetAttr, grants []grant) error {
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return os.NewSyscallError("landlock_create_ruleset", errno)
	}
	defer func() { _ = unix.Close(int(ruleset)) }()

	for _, g := range grants {
		if err := allow(ruleset, g.path, g.access); err != nil {
			return fmt.Errorf("allow %q: %w", g.path, err)
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return nil
}

// allow adds a rule for path to a ruleset.
// It skips a path that is missing or that the user cannot reach, such as a mount whose server has gone.
func allow(ruleset uintptr, path string, access uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if outOfReach(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()

	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); outOfReach(err) {
		return nil
	} else if err != nil {
		return err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		access &= fileWrites | fileReads
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE,
		ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return os.NewSyscallError("landlock_add_rule", errno)
	}
	return nil
}

func outOfReach(err error) bool {
	errno, _ := errors.AsType[unix.Errno](err)
	return slices.Contains([]unix.Errno{unix.ENOENT, unix.ENOTDIR, unix.EACCES, unix.ENOTCONN, unix.ESTALE}, errno)
}
