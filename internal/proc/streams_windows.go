package proc

import (
	"os"
	"time"
)

// readPipe delivers output until its end or until the pipe is closed.
func readPipe(r *os.File, buf []byte, deliver func([]byte)) {
	for {
		n, err := r.Read(buf)
		if err != nil {
			return
		}
		deliver(buf[:n])
	}
}

// stopReading closes the pipe after a delay that lets its output be read, since pipes on Windows take no deadline.
func stopReading(r *os.File) { time.AfterFunc(grace, func() { _ = r.Close() }) }
