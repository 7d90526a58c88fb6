package control

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hench/internal/atomicfile"
)

// maxNote is as much of a note as a brief holds, in bytes.
const maxNote = 8000

// Note is the user's word for a brief. Its file, whose extension names its reader (a run, or a piece of work), outlives a run.
type Note struct {
	Text string
	path string
}

// Drop removes the note, and reports whether it was still there.
func (n Note) Drop() bool { return os.Remove(n.path) == nil }

func (n Note) reader() string { return strings.TrimPrefix(filepath.Ext(n.path), ".") }

// Leave leaves a note for the next run that starts.
func (b Board) Leave(text string) error { return b.leave(text, "next") }

func (b Board) leave(text, reader string) error {
	text = strings.TrimSpace(text)
	switch {
	case text == "":
		return errors.New("the note is empty")
	case len(text) > maxNote:
		return fmt.Errorf("the note is over %d bytes\nPut the details in a file, and name that in the note.", maxNote)
	}
	if err := os.MkdirAll(b.notes, 0o700); err != nil {
		return err
	}
	return atomicfile.WriteUnsynced(filepath.Join(b.notes, b.repo+stamp()+"."+reader), []byte(text), 0o600)
}

// Notes lists the notes that wait for a brief, the oldest first.
func (b Board) Notes() []Note {
	var notes []Note
	for _, name := range list(b.notes, b.repo) {
		path := filepath.Join(b.notes, name)
		if text, err := os.ReadFile(path); err == nil {
			notes = append(notes, Note{string(text), path})
		}
	}
	return notes
}

func (b Board) notesFor(reader string) []Note {
	return slices.DeleteFunc(b.Notes(), func(n Note) bool { return n.reader() != reader })
}

// Hold makes texts the notes that wait for one piece of work, and for no run as such.
func (b Board) Hold(subject string, texts []string) error {
	replaced := b.Held(subject)
	for _, text := range texts {
		if err := b.leave(text, holder(subject)); err != nil {
			return err
		}
	}
	for _, note := range replaced {
		note.Drop()
	}
	return nil
}

// Held lists the notes that wait for one piece of work.
func (b Board) Held(subject string) []Note { return b.notesFor(holder(subject)) }

const heldPrefix = "held-"

func holder(subject string) string { return heldPrefix + digest(subject) }

// Notes lists those of the board's notes that are for this run.
func (p *Post) Notes() []Note { return p.board.notesFor(p.ID) }

func (p *Post) adoptNotes() {
	for _, note := range p.board.Notes() {
		if id := note.reader(); !strings.HasPrefix(id, heldPrefix) && !(Run{ID: id, board: p.board}).Going() {
			_ = os.Rename(note.path, strings.TrimSuffix(note.path, id)+p.ID) // another run may be quicker
		}
	}
}
