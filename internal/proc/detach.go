package proc

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
)

const (
	detachedVariable = "HENCH_DETACHED"
	// endMark is the byte that ends a detached copy's output on a stream. hench prints it nowhere else.
	endMark = 0
	// questionMark is the byte that ends a detached copy's question on standard error.
	questionMark = 1
	// withTerminal is the value of detachedVariable for a copy that has a [RelayedTerminal].
	withTerminal = "terminal"
)

// DetachStreams are the streams of the process that starts a detached copy of hench.
type DetachStreams struct {
	In       *os.File  // the copy's standard input; may be nil
	Terminal io.Reader // if set, replaces In, and is read only for a line that the copy asks for
	Out, Err io.Writer
}

// Detach runs hench's own command line again in a new session, which outlives this process and its terminal.
// It relays the copy's output, and signals to it, until the copy calls [LetGo] or exits; an exit code other than 0 is an *ExitError.
func Detach(streams DetachStreams) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find hench's own program: %w", err)
	}
	cmd := &exec.Cmd{Path: self, Args: os.Args, Env: append(os.Environ(), detachedVariable+"=1"), SysProcAttr: ownSession()}
	answer := func() {}
	if streams.Terminal != nil {
		answers, err := cmd.StdinPipe()
		if err != nil {
			return fmt.Errorf("connect to the detached hench: %w", err)
		}
		cmd.Env = append(cmd.Env, detachedVariable+"="+withTerminal)
		answer = func() { go passLine(answers, streams.Terminal) } // the copy may give up waiting
	} else if streams.In != nil {
		cmd.Stdin = streams.In
	}
	results, resultsErr := cmd.StdoutPipe()
	progress, progressErr := cmd.StderrPipe()
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer func() { signal.Stop(signals); close(signals) }()
	if err := errors.Join(resultsErr, progressErr); err != nil {
		return fmt.Errorf("connect to the detached hench: %w", err)
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start the detached hench: %w", err)
	}
	go func() {
		for sig := range signals {
			if cmd.Process.Signal(sig) != nil { // Windows delivers none
				_ = cmd.Process.Kill()
			}
		}
	}()

	var relays sync.WaitGroup
	relays.Go(func() { relay(streams.Err, progress, answer) })
	letGo := relay(streams.Out, results, answer)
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

// passLine copies one line. It closes the writer if the reader has no more lines.
func passLine(to io.WriteCloser, from io.Reader) {
	if line, err := bufio.NewReader(from).ReadBytes('\n'); err == nil {
		_, _ = to.Write(line) // the copy may have ended
	} else {
		_ = to.Close()
	}
}

// relay copies lines and calls answer after each question. It reports whether the lines ended with endMark.
func relay(to io.Writer, from io.Reader, answer func()) bool {
	for lines := bufio.NewReader(from); ; {
		line, err := lines.ReadBytes('\n')
		if n := len(line) - 2; n >= 0 && line[n] == endMark {
			_, _ = to.Write(line[:n])
			return true
		} else if n >= 0 && line[n] == questionMark {
			_, _ = to.Write(line[:n])
			answer()
			continue
		}
		_, _ = to.Write(line)
		if err != nil {
			return false
		}
	}
}

// Detached reports whether this process is the copy that Detach started, and whether it may read a [RelayedTerminal].
// It clears the variable that says so, lest children inherit it, so only the first call reports true.
func Detached() (detached, hasTerminal bool) {
	value := os.Getenv(detachedVariable)
	_ = os.Unsetenv(detachedVariable)
	return value != "", value == withTerminal
}

// RelayedTerminal reads the user's answers in a detached copy, until that calls [LetGo].
type RelayedTerminal struct{}

// Read shows what has been written to standard error, and waits for a line.
func (RelayedTerminal) Read(p []byte) (int, error) {
	if _, err := os.Stderr.Write([]byte{questionMark, '\n'}); err != nil {
		return 0, err
	}
	return os.Stdin.Read(p)
}

// LetGo makes Detach return in the process that started this one.
// Nothing reads standard output or error afterwards.
func LetGo() {
	for _, stream := range []*os.File{os.Stderr, os.Stdout} {
		_, _ = stream.Write([]byte{endMark, '\n'}) // its terminal may have closed already
	}
}
