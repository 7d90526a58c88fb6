package settings

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"hench/internal/atomicfile"
)

// ReadText reads a file that a person may have saved with a byte-order mark.
func ReadText(path string) (string, error) {
	data, err := os.ReadFile(path)
	return DecodeText(data), err
}

// DecodeText turns bytes that may start with a byte-order mark into text.
func DecodeText(data []byte) string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data)) // the decoder replaces what it cannot decode, and never fails
	return text
}

func writeFile(path, text string, private bool) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // the link stays a link
	}
	mode := fs.FileMode(0o666)
	if private {
		mode = 0o600
		if err := os.Chmod(path, mode); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(path, []byte(text), mode)
}
