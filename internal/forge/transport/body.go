package transport

import (
	"bytes"
	"errors"
	"io"
	"net/http"
)

// body is a reply's body. It keeps its bytes after an SDK has read and closed
// it.
type body struct {
	io.Reader
	data []byte
}

func (body) Close() error { return nil }

func setBody(resp *http.Response, data []byte) {
	resp.Body = body{bytes.NewReader(data), data}
	resp.ContentLength = int64(len(data))
	resp.TransferEncoding = nil
}

// bodyOf returns a reply's body, and leaves it to be read again.
func bodyOf(resp *http.Response) []byte {
	if kept, ok := resp.Body.(body); ok {
		return kept.data
	}
	if resp.Body == nil {
		return nil
	}
	data, _ := io.ReadAll(resp.Body) // An SDK has replaced the body with a copy in memory.
	setBody(resp, data)
	return data
}

// readTail reads to the end, and returns the last size bytes.
func readTail(r io.Reader, size int64) ([]byte, error) {
	var tail bytes.Buffer
	for {
		_, err := io.CopyN(&tail, r, size)
		tail.Next(max(0, tail.Len()-int(size)))
		if errors.Is(err, io.EOF) {
			return tail.Bytes(), nil
		}
		if err != nil {
			return nil, err
		}
	}
}
