//go:build unix

package giteaserver

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

const canRun = true

// nobody is the id of the account and the group that own nothing.
const nobody = 65534

// isolate gives a command its own process group. Gitea refuses to run as root,
// so under root the command and its folder go to the user nobody.
func isolate(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() != 0 {
		return nil
	}
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	return filepath.WalkDir(cmd.Dir, func(path string, entry fs.DirEntry, err error) error {
		// The program may be a hard link, whose owner is that of the installed one.
		if err != nil || entry.Name() == "gitea" {
			return err
		}
		return os.Chown(path, nobody, nobody)
	})
}
