package control

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hench/internal/atomicfile"
)

// maxNotes limits, in bytes, the total of the notes for a repo's runs. The same
// limit applies to the notes for each task or goal.
const maxNotes = 8000

const (
	noteVersion = 1
	nextRun     = "next"
	heldPrefix  = "held-"
)

// Note is a steering note for briefs. It is a file that outlives a run. The
// file's extension says whom it is for: a run, the next run, or a task or goal.
type Note struct {
	Text string
	Task string // the id of the task that it is held for, if any
	path string
}

type noteFile struct {
	FormatVersion int    `json:"formatVersion"`
	Text          string `json:"text"`
	Task          string `json:"task,omitempty"`
}

// Drop removes the note, and reports whether it was still there.
func (n Note) Drop() bool { return os.Remove(n.path) == nil }

// IsHeld reports whether the note is for one task or goal, and not for a run.
func (n Note) IsHeld() bool { return strings.HasPrefix(n.reader(), heldPrefix) }

// IsFor reports whether the note is held for a task or a goal.
func (n Note) IsFor(work Work) bool { return n.reader() == work.reader() }

// Run is the id of the run that has the note, if any.
func (n Note) Run() string {
	if n.IsHeld() || n.reader() == nextRun {
		return ""
	}
	return n.reader()
}

func (n Note) reader() string { return strings.TrimPrefix(filepath.Ext(n.path), ".") }

// Work names a task or a goal in the same way in every run.
type Work struct{ name, task string }

// Task returns the Work for a task, given its backlog's path from the repo's
// root.
func Task(backlog, id string) Work { return Work{name: backlog + "#" + id, task: id} }

// Goal returns the Work for a goal, given its run folder.
func Goal(folder string) Work { return Work{name: folder} }

func (w Work) reader() string { return heldPrefix + digest(w.name) }

// Leave leaves a note for the next run that starts.
func (b Board) Leave(text string) error { return b.leave(Note{Text: text}, nextRun) }

// Hold leaves a note for one task or goal, in whichever run works on it.
func (b Board) Hold(work Work, text string) error {
	return b.leave(Note{Text: text, Task: work.task}, work.reader())
}

func (b Board) leave(note Note, reader string) error {
	note.Text = strings.TrimSpace(note.Text)
	note.path = filepath.Join(b.notes, b.repo+stamp()+"."+reader)
	switch {
	case note.Text == "":
		return errors.New("the note is empty")
	case len(note.Text) > maxNotes:
		return fmt.Errorf("the note is over %d bytes\nPut the details in a file, and name that in the note.", maxNotes)
	}
	size := len(note.Text)
	for _, other := range b.Notes() {
		if other.reader() == reader && other.Text == note.Text {
			return nil
		}
		// The notes of all runs share one limit, since one run may take them
		// all over.
		if other.reader() == reader || !other.IsHeld() && !note.IsHeld() {
			size += len(other.Text)
		}
	}
	if size > maxNotes {
		return fmt.Errorf("the notes would come to over %d bytes\n`hench steer` lists them, and `hench steer --clear` drops them.", maxNotes)
	}
	data, err := json.Marshal(noteFile{noteVersion, note.Text, note.Task})
	if err := errors.Join(err, os.MkdirAll(b.notes, 0o700)); err != nil {
		return fmt.Errorf("save the note: %w", err)
	}
	return atomicfile.WriteUnsynced(note.path, data, 0o600)
}

// Notes lists all the repo's notes, the oldest first.
func (b Board) Notes() []Note {
	var notes []Note
	for _, name := range list(b.notes, b.repo) {
		path := filepath.Join(b.notes, name)
		data, err := os.ReadFile(path)
		if err != nil {
			continue
		}
		var file noteFile
		if json.Unmarshal(data, &file) != nil || file.FormatVersion == 0 { // An earlier hench wrote the bare text.
			file = noteFile{Text: string(data)}
		}
		notes = append(notes, Note{file.Text, file.Task, path})
	}
	return notes
}

// NotesOf lists the notes of one run, and those that are held for tasks and
// goals.
func (b Board) NotesOf(run string) []Note {
	return slices.DeleteFunc(b.Notes(), func(n Note) bool { return !n.IsHeld() && n.reader() != run })
}

// NotesAt is NotesOf for a run that has yet to start in a project's folder. It
// includes the notes of a run that is going there.
func (b Board) NotesAt(dir string) []Note {
	elsewhere := slices.DeleteFunc(b.Runs(), func(run Run) bool { return run.Dir == dir })
	return slices.DeleteFunc(b.Notes(), func(n Note) bool {
		return slices.ContainsFunc(elsewhere, func(run Run) bool { return run.ID == n.Run() })
	})
}

// Waiting is NotesOf for the next run that starts.
func (b Board) Waiting() []Note {
	return slices.DeleteFunc(b.Notes(), func(n Note) bool { return n.Run() != "" && Run{ID: n.Run(), board: b}.Going() })
}

func (p *Post) adoptNotes() {
	for _, note := range p.board.Waiting() {
		if !note.IsHeld() {
			_ = os.Rename(note.path, strings.TrimSuffix(note.path, note.reader())+p.ID) // Another run may take the note first.
		}
	}
}
