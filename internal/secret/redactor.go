package secret

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

// Redactor knows a run's secrets, and takes them out of text. It is safe for concurrent use.
// Text that holds none is not copied. A nil Redactor knows none.
type Redactor struct {
	index atomic.Pointer[index]

	mu     sync.Mutex
	values map[string]standing
	held   func(values []string) ([]string, error)
}

// standing is what is known of a value.
type standing int

const (
	unchecked standing = iota // the start commit has yet to be searched for it
	confirmed
	public
)

// NewRedactor returns one that knows some values.
func NewRedactor(values ...string) *Redactor {
	r := &Redactor{values: map[string]standing{}}
	r.Add(values...)
	return r
}

// FromEnv returns one that knows the secrets among KEY=value pairs.
func FromEnv(environ []string) *Redactor { return NewRedactor(InEnv(environ)...) }

// Add makes further values known. It passes over those that are too short to tell from ordinary text.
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

// Except has the redactor leave alone the values that held returns, of those that it is given.
// Held may be slow, so it is asked only once a value has turned up in some text. If it fails, they all stay secrets.
func (r *Redactor) Except(held func(values []string) ([]string, error)) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held = held
}

// Count is how many values the redactor has been given. It only ever grows.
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

// Error returns err with no secret in its text. It keeps its identity.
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

// check settles all the unchecked values with one question, and returns the index after that.
func (r *Redactor) check() *index {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.held == nil {
		return r.index.Load()
	}
	var asked []string
	for value, standing := range r.values {
		if standing == unchecked {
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
