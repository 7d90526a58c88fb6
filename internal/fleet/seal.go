package fleet

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"

	"hench/internal/core"
)

// Sealed is text that only those who have a run's key can read or forge.
type Sealed string

// key is one run's encryption key. The key in a spec is deleted with the run's
// refs.
type key [32]byte

func (k key) cipher() cipher.AEAD {
	block, _ := aes.NewCipher(k[:]) // Both calls fail only for a key of another size.
	gcm, _ := cipher.NewGCMWithRandomNonce(block)
	return gcm
}

// seal encrypts text. Empty text stays empty, so that the core can still tell
// whether there is a gate's command.
func (k key) seal(text string) Sealed {
	if text == "" {
		return ""
	}
	return Sealed(base64.RawStdEncoding.EncodeToString(k.cipher().Seal(nil, nil, []byte(text), nil)))
}

func (k key) open(sealed Sealed) (string, error) {
	if sealed == "" {
		return "", nil
	}
	data, decodeErr := base64.RawStdEncoding.DecodeString(string(sealed))
	text, err := k.cipher().Open(nil, nil, data, nil)
	if err = errors.Join(decodeErr, err); err != nil {
		return "", fmt.Errorf("the text was not sealed for this run: %w", err)
	}
	return string(text), nil
}

// openError decrypts the result of Execution.ErrorText. Text that is not sealed
// is returned as it is.
func (k key) openError(errorText string) string {
	if text, err := k.open(Sealed(errorText)); err == nil {
		return text
	}
	return errorText
}

// conceal removes or encrypts the text in an event that the broker must not
// keep.
func (k key) conceal(event core.Event) core.Event {
	switch e := event.(type) {
	case core.Selected:
		if e.Item != nil {
			e.Item = &core.Item{ID: e.Item.ID, Failures: e.Item.Failures}
		}
		return e
	case core.Probed:
		e.Verdict.Command = string(k.seal(e.Verdict.Command))
		return e
	case core.Judged:
		e.Verdict.Command = string(k.seal(e.Verdict.Command))
		if e.Verdict.Signature != "" { // Without the key in the digest, the broker could check a guess at the failed tests.
			e.Verdict.Signature = digest(string(k[:]) + e.Verdict.Signature)
		}
		return e
	case core.Merged:
		paths := e.Conflicts
		e.Conflicts = nil
		for _, path := range paths { // The core only compares the paths.
			e.Conflicts = append(e.Conflicts, digest(string(k[:])+path))
		}
		return e
	default:
		return event
	}
}

// reveal decrypts the gate's command in a command.
func (k key) reveal(command core.Command) (_ core.Command, err error) {
	switch c := command.(type) {
	case core.Probe:
		c.Gate.Command, err = k.open(Sealed(c.Gate.Command))
		return c, err
	case core.Work:
		c.Gate.Command, err = k.open(Sealed(c.Gate.Command))
		return c, err
	case core.Test:
		c.Gate.Command, err = k.open(Sealed(c.Gate.Command))
		return c, err
	default:
		return command, nil
	}
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
