package proc

import (
	"io"
	"os"
	"reflect"
	"sync"
)

// stdio is a child's standard input, output and error.
type stdio [3]*os.File

// streams carries one command's input and output.
type streams struct {
	onOutput func() // may be nil

	childEnds []*os.File
	input     *os.File
	outputs   []*os.File
	copying   sync.WaitGroup
}

var copyBuffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// open starts the copying. The caller must call close, even after an error.
func (s *streams) open(cmd Command) (files stdio, err error) {
	if files[0], err = s.openInput(cmd.Stdin); err != nil {
		return files, err
	}
	if files[1], err = s.openOutput(cmd.Stdout); err != nil {
		return files, err
	}
	if sameWriter(cmd.Stdout, cmd.Stderr) {
		files[2] = files[1]
		return files, nil
	}
	files[2], err = s.openOutput(cmd.Stderr)
	return files, err
}

func (s *streams) openInput(from io.Reader) (*os.File, error) {
	if from == nil {
		return s.openNull()
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.childEnds = append(s.childEnds, r)
	s.input = w
	feed := func() {
		_, _ = io.Copy(w, from) // a child need not read its input
		_ = w.Close()
	}
	// close waits for the copy from an in-memory reader, which the caller may reuse.
	// Any other reader might block for ever.
	if _, inMemory := from.(interface{ Len() int }); inMemory {
		s.copying.Go(feed)
	} else {
		go feed()
	}
	return r, nil
}

func (s *streams) openOutput(to io.Writer) (*os.File, error) {
	if to == nil {
		if s.onOutput == nil {
			return s.openNull()
		}
		to = io.Discard
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.childEnds = append(s.childEnds, w)
	s.outputs = append(s.outputs, r)
	s.copying.Go(func() {
		buf := copyBuffers.Get().(*[64 << 10]byte)
		defer copyBuffers.Put(buf)
		readPipe(r, buf[:], func(chunk []byte) {
			if s.onOutput != nil {
				s.onOutput()
			}
			// Reading goes on after a writer's failure, or the child would block on a full pipe.
			if _, err := to.Write(chunk); err != nil {
				to = io.Discard
			}
		})
	})
	return w, nil
}

func (s *streams) openNull() (*os.File, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	s.childEnds = append(s.childEnds, null)
	return null, nil
}

// close delivers what the command wrote and closes the pipes.
// It does not wait for descendants that still hold them.
func (s *streams) close() {
	closeAll(s.childEnds)
	if s.input != nil {
		_ = s.input.Close()
	}
	for _, r := range s.outputs {
		stopReading(r)
	}
	s.copying.Wait()
	closeAll(s.outputs)
}

func closeAll(files []*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

// sameWriter reports whether a == b, without the panic that == raises for types such as functions.
func sameWriter(a, b io.Writer) bool {
	return (a == nil || reflect.ValueOf(a).Comparable()) && a == b
}
