package journal

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"hench/internal/atomicfile"
	"hench/internal/secret"
)

// LineFile is an append-only file that holds only whole lines, even when the disk fills up.
type LineFile struct {
	file  *os.File
	size  int64
	limit int64
	full  bool
	err   error

	secrets *secret.Redactor
	known   int // how many secrets were known at RedactOnClose
}

// MaxTranscript is the size at which a transcript stops growing.
const MaxTranscript = 32 << 20

// OpenLines opens a file for appending. Once the file would grow past limit,
// further writes are dropped. Zero is no limit.
func OpenLines(path string, limit int64) (*LineFile, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	f := &LineFile{file: file, size: info.Size(), limit: limit}
	f.endLastLine()
	return f, nil
}

// endLastLine ends a line that a loss of power has cut short. Otherwise the next
// line would be joined to it, and be lost too.
func (f *LineFile) endLastLine() {
	var last [1]byte
	if _, err := f.file.ReadAt(last[:], f.size-1); err == nil && last[0] != '\n' {
		_, _ = f.Write([]byte{'\n'}) // Err reports a failure.
	}
}

// Write appends whole lines. It never fails, so that a process is not left blocked
// on its output; Err and Close report the first failure.
func (f *LineFile) Write(lines []byte) (int, error) {
	data := lines
	if f.full || f.err != nil {
		return len(lines), nil
	}
	if f.limit > 0 && f.size+int64(len(data)) > f.limit {
		f.full = true
		data = fmt.Appendf(nil, `{"type":"hench","note":"output past %d MiB is not kept"}`+"\n", f.limit>>20)
	}
	_, f.err = f.file.Write(data)
	if f.err != nil {
		_ = f.file.Truncate(f.size) // The write's error is the one to report.
	}
	f.size += int64(len(data))
	return len(lines), nil
}

// Err returns the first failure to write.
func (f *LineFile) Err() error { return f.err }

// RedactOnClose makes Close redact the file again if more secrets have become
// known since this call. Those may already have been written.
func (f *LineFile) RedactOnClose(secrets *secret.Redactor) {
	f.secrets = secrets
	f.known = secrets.Count()
}

// Close closes the file.
func (f *LineFile) Close() error {
	err := errors.Join(f.err, f.file.Close())
	if f.secrets.Count() == f.known {
		return err
	}
	data, readErr := os.ReadFile(f.file.Name())
	if redacted := f.secrets.ReplaceBytes(data); !bytes.Equal(redacted, data) {
		return errors.Join(err, readErr, atomicfile.WriteUnsynced(f.file.Name(), redacted, 0o666))
	}
	return err
}
