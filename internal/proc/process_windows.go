package proc

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"
)

// Shell returns the arguments that run a user's command line.
func Shell(command string) []string { return []string{"cmd", "/d", "/s", "/c", command} }

// Alive reports whether a process is running.
func Alive(pid int) bool {
	if pid <= 0 {
		return false
	}
	process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return errors.Is(err, windows.ERROR_ACCESS_DENIED)
	}
	defer func() { _ = windows.CloseHandle(process) }()
	event, err := windows.WaitForSingleObject(process, 0)
	return err == nil && event != windows.WAIT_OBJECT_0
}

func executeDirectly(ctx context.Context, prog program, files stdio) error {
	cmd := exec.Command(prog.path, prog.args[1:]...)
	cmd.Dir = prog.dir
	cmd.Env = prog.env
	cmd.Stdin = files[0]
	cmd.Stdout = files[1]
	cmd.Stderr = files[2]
	cmd.SysProcAttr = &syscall.SysProcAttr{
		CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW,
	}
	// cmd.exe does not undo the usual quoting of arguments.
	if last := len(prog.args) - 1; slices.Equal(prog.args, Shell(prog.args[last])) {
		cmd.SysProcAttr.CmdLine = strings.Join(prog.args[:last], " ") + ` "` + prog.args[last] + `"`
	}
	if err := cmd.Start(); err != nil {
		return prog.startError(err)
	}
	stopWatching := afterCancel(ctx, func() {
		limit, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
		defer cancel()
		_ = exec.CommandContext(limit, "taskkill", "/t", "/f", "/pid", strconv.Itoa(cmd.Process.Pid)).Run()
		_ = cmd.Process.Kill()
	})
	err := cmd.Wait()
	if stopWatching() {
		return context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exitError(exit.ExitCode())
	}
	return err
}

// InForeground reports whether hench may draw on a terminal.
func InForeground(*os.File) bool { return true }
