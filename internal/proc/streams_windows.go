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

// stopReading leaves time to reach the end of the output, as these pipes take no deadline.
func stopReading(r *os.File) { time.AfterFunc(grace, func() { _ = r.Close() }) }
