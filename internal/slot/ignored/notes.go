package ignored

import (
	"context"
	"fmt"
	"strings"

	"hench/internal/git"
)

// notesFolder holds the notes in a commit of generated files. No slot gets them as files.
const notesFolder = ".hench-notes/"

func isNote(name string) bool { return strings.HasPrefix(name, notesFolder) }

// Notes returns the texts that were given to Collect, by their names, the later commit winning.
// They describe what an agent has changed in a slot and git cannot hold, such as its packages.
func (c *Checkout) Notes(ctx context.Context, generated []git.Hash) (map[string]string, error) {
	files, err := c.readOverlays(ctx, generated)
	if err != nil {
		return nil, err
	}
	names := map[git.Hash][]string{}
	var blobs []git.Hash
	for name, file := range files {
		if isNote(name) && !file.isDeleted() {
			names[file.Blob] = append(names[file.Blob], strings.TrimPrefix(name, notesFolder))
			blobs = append(blobs, file.Blob)
		}
	}
	texts, err := c.repo.ReadBlobs(ctx, blobs)
	if err != nil {
		return nil, fmt.Errorf("read the notes among the generated files: %w", err)
	}
	notes := map[string]string{}
	for blob, text := range texts {
		for _, name := range names[blob] {
			notes[name] = text
		}
	}
	return notes, nil
}

// storeNotes adds notes to an overlay. An empty text deletes a note.
func (f *Files) storeNotes(ctx context.Context, to overlay, notes map[string]string, now int64) error {
	for name, text := range notes {
		file := generatedFile{Made: now}
		if text != "" {
			var err error
			if file.Blob, err = f.slot.WriteBlob(ctx, text); err != nil {
				return fmt.Errorf("store the note %q: %w", name, err)
			}
		}
		to[notesFolder+name] = file
	}
	return nil
}
