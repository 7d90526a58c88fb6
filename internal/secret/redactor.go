package secret

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Mark replaces a secret in redacted text.
const Mark = "[redacted]"

// Redactor holds a run's secrets and removes them from text. It is safe for concurrent use.
// A nil Redactor removes nothing.
//
// It guards against accidents.
// It finds a secret only in the forms that spellings lists, so not in compressed or encrypted data.
type Redactor struct {
	index atomic.Pointer[index]

	mu     sync.Mutex
	values map[string]valueState
	held   func(values []string) ([]string, error)
}

// valueState says whether a value counts as a secret. A value that the start commit holds is public.
type valueState int

const (
	unchecked valueState = iota // the start commit has yet to be searched for it
	confirmed
	public
)

// NewRedactor returns a Redactor for the given values.
func NewRedactor(values ...string) *Redactor {
	r := &Redactor{values: map[string]valueState{}}
	r.Add(values...)
	return r
}

// FromEnv returns a Redactor for the secrets among KEY=value pairs.
func FromEnv(environ []string) *Redactor { return NewRedactor(InEnv(environ)...) }

// Add adds values to redact. It skips those that are too short to tell from ordinary text.
func (r *Redactor) Add(values ...string) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	before := len(r.values)
	for _, value := range values {
		if _, known := r.values[value]; !known && len(value) >= minLength {
			r.values[value] = unchecked
		}
	}
	if len(r.values) > before {
		r.index.Store(newIndex(r.values))
	}
}

// Except sets the function that picks out the values which are public already, and so are not redacted.
// That function may be slow, so it is called only once a value has appeared in some text.
// If it fails, all the values stay secret.
func (r *Redactor) Except(held func(values []string) ([]string, error)) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held = held
}

// Count returns how many values the redactor has been given. The count never falls.
func (r *Redactor) Count() int {
	if r == nil {
		return 0
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.values)
}

// Replace returns s with a mark in place of each secret.
func (r *Redactor) Replace(s string) string { return replace(s, find(r, s)) }

// ReplaceBytes is Replace for bytes. It does not change b.
func (r *Redactor) ReplaceBytes(b []byte) []byte { return replace(b, find(r, b)) }

// Find lists the secrets in b, as they are written there, once each.
func (r *Redactor) Find(b []byte) (texts []string) {
	for _, m := range find(r, b) {
		if !slices.Contains(texts, m.text) {
			texts = append(texts, m.text)
		}
	}
	return texts
}

// Error returns err with the secrets removed from its text. The result wraps err.
func (r *Redactor) Error(err error) error {
	if err == nil {
		return nil
	}
	if text := r.Replace(err.Error()); text != err.Error() {
		return &redactedError{text, err}
	}
	return err
}

type redactedError struct {
	text string
	err  error
}

func (e *redactedError) Error() string { return e.text }
func (e *redactedError) Unwrap() error { return e.err }

func find[Text string | []byte](r *Redactor, text Text) []match {
	if r == nil {
		return nil
	}
	matches := search(r.index.Load(), text)
	if slices.ContainsFunc(matches, func(m match) bool { return m.unchecked }) {
		return search(r.check(), text)
	}
	return matches
}

// check finds out which unchecked values are public, in one call of r.held, and returns the updated index.
func (r *Redactor) check() *index {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.held == nil {
		return r.index.Load()
	}
	var asked []string
	for value, state := range r.values {
		if state == unchecked {
			asked = append(asked, value)
			r.values[value] = confirmed
		}
	}
	if len(asked) > 0 {
		if held, err := r.held(asked); err == nil {
			for _, value := range held {
				r.values[value] = public
			}
		}
		r.index.Store(newIndex(r.values))
	}
	return r.index.Load()
}

func replace[Text string | []byte](text Text, matches []match) Text {
	if len(matches) == 0 {
		return text
	}
	out, done := make([]byte, 0, len(text)), 0
	for _, m := range matches {
		if m.start >= done { // secrets that overlap share a mark
			out = append(append(out, text[done:m.start]...), Mark...)
		}
		done = max(done, m.start+len(m.text))
	}
	return Text(append(out, text[done:]...))
}
