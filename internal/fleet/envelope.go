package fleet

import (
	"bytes"
	"compress/flate"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// KeyShare is the broker's part of the key that encrypts a run on the remote.
// The other part is in the spec on the remote, so reading the run takes access
// to both.
type KeyShare string

// joined derives the key for the remote from the spec's key and the broker's
// share.
func (k key) joined(share KeyShare) *key {
	mac := hmac.New(sha256.New, k[:])
	mac.Write([]byte(share))
	return (*key)(mac.Sum(nil))
}

// envelope is a value as the remote stores it. Whole is encrypted. Outline is
// plain, and names only commits, so that work can be collected even if the key
// is lost.
type envelope[T any] struct {
	Outline T
	Whole   Sealed
}

// outlined is a value that can go into an envelope. Its outline has the same
// type as the value.
type outlined interface{ outline() any }

// pack returns a value in the form in which the run keeps it on the remote.
func (s *Spec) pack(value outlined) (any, error) {
	if !s.seals() {
		return value, nil
	}
	if s.locked() {
		return nil, errLocked
	}
	data, err := json.Marshal(value)
	return envelope[any]{value.outline(), s.remoteKey.seal(string(data))}, err
}

// unpack reverses pack for a commit message. While the spec is locked, it
// returns only the outline.
func unpack[T any](s *Spec, message string) (value T, err error) {
	if !s.seals() || message == "" {
		return decode[T](message)
	}
	packed, err := decode[envelope[T]](message)
	if err != nil || s.locked() {
		return packed.Outline, err
	}
	err = s.remoteKey.openJSON(packed.Whole, &value)
	return value, err
}

func (k key) openJSON(sealed Sealed, value any) error {
	text, err := k.open(sealed)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(text), value)
}

var errLocked = errors.New("the run's key is not known here")

// packFile is pack for a file of a record. It compresses first, since git
// cannot compress encrypted data.
func (s *Spec) packFile(data []byte) []byte {
	if !s.seals() {
		return data
	}
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.BestSpeed) // The level is valid, and a buffer accepts every write.
	_, _ = w.Write(data)
	_ = w.Close()
	return s.remoteKey.cipher().Seal(nil, nil, packed.Bytes(), nil)
}

func (s *Spec) unpackFile(data []byte) ([]byte, error) {
	if !s.seals() {
		return data, nil
	}
	packed, err := s.remoteKey.cipher().Open(nil, nil, data, nil)
	if err != nil {
		return nil, fmt.Errorf("a record on the remote was not sealed for this run: %w", err)
	}
	return io.ReadAll(flate.NewReader(bytes.NewReader(packed)))
}
