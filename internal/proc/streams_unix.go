//go:build unix

package proc

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// pipeCapacity is the most that a command can leave unread in a pipe.
const pipeCapacity = 1 << 20

// readPipe delivers output until its end or, after stopReading, until the pipe is empty.
func readPipe(r *os.File, buf []byte, deliver func([]byte)) {
	for {
		n, err := r.Read(buf)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
		if err != nil {
			return
		}
		deliver(buf[:n])
	}

	raw, err := r.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		// The bound keeps a surviving descendant from holding the command open by writing.
		for left := pipeCapacity; left > 0; {
			n, _ := syscall.Read(int(fd), buf) // does not block: os.Pipe saw to that
			if n <= 0 {
				return
			}
			deliver(buf[:n])
			left -= n
		}
	})
}

func stopReading(r *os.File) { _ = r.SetReadDeadline(time.Unix(1, 0)) }

// relay returns files whose output is copied to the given files, and is discarded once nothing reads those.
// That keeps SIGPIPE from the child; ignoring the signal would not do, since git restores it.
// The caller must call close, even after an error.
func (s *streams) relay(to stdio) (files stdio, err error) {
	stdout, err := to[1].Stat()
	if err != nil {
		return files, err
	}
	stderr, err := to[2].Stat()
	if err != nil {
		return files, err
	}
	outputs := Command{Stdout: to[1], Stderr: to[2]}
	if os.SameFile(stdout, stderr) {
		outputs.Stderr = outputs.Stdout
	}
	files, err = s.open(outputs)
	files[0] = to[0]
	return files, err
}
