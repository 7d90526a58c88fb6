package proc

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
)

const (
	detachedVariable = "HENCH_DETACHED"
	// farewell ends what a detached copy has to say on a stream. No text of hench's holds it.
	farewell = 0
)

// Detach runs hench's own command line again in a new session, which outlives this process and its terminal.
// It relays the copy's output, and signals to it, until the copy calls [LetGo] or exits; an exit code other than 0 is an *ExitError.
// Stdin may be nil.
func Detach(stdin *os.File, stdout, stderr io.Writer) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := &exec.Cmd{Path: self, Args: os.Args, Env: append(os.Environ(), detachedVariable+"=1"), SysProcAttr: ownSession()}
	if stdin != nil {
		cmd.Stdin = stdin
	}
	results, resultsErr := cmd.StdoutPipe()
	progress, progressErr := cmd.StderrPipe()
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer func() { signal.Stop(signals); close(signals) }()
	if err := errors.Join(resultsErr, progressErr); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		for sig := range signals {
			if cmd.Process.Signal(sig) != nil { // Windows delivers none
				_ = cmd.Process.Kill()
			}
		}
	}()

	var relays sync.WaitGroup
	relays.Go(func() { relay(stderr, progress) })
	letGo := relay(stdout, results)
	relays.Wait()
	if letGo {
		return nil
	}
	err = cmd.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			return exitError(128 + int(status.Signal()))
		}
		return exitError(exit.ExitCode())
	}
	return err
}

// relay copies lines, and reports whether they ended with the farewell.
func relay(to io.Writer, from io.Reader) bool {
	for lines := bufio.NewReader(from); ; {
		line, err := lines.ReadBytes('\n')
		if n := len(line) - 2; n >= 0 && line[n] == farewell {
			_, _ = to.Write(line[:n])
			return true
		}
		_, _ = to.Write(line)
		if err != nil {
			return false
		}
	}
}

// Detached reports, once, whether this process is the copy that Detach started. What it starts in turn is not.
func Detached() bool {
	defer func() { _ = os.Unsetenv(detachedVariable) }()
	return os.Getenv(detachedVariable) != ""
}

// LetGo has the Detach that started this process return. Nobody reads standard output or error after it.
func LetGo() {
	for _, stream := range []*os.File{os.Stderr, os.Stdout} {
		_, _ = stream.Write([]byte{farewell, '\n'}) // its terminal may have closed already
	}
}
