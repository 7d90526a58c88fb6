package sandbox

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

const (
	searchRadius = 1024 // how far from a sign of denial its path can be
	maxSuspects  = 256
)

// Denials watches output for writes that were denied.
// Landlock tells only the program that it denies, so that program's message is the only evidence.
// A denial that is silent or names a relative path is missed, and a quoted message can be taken for one.
//
// The text may be JSON-escaped. The zero value is ready to use, and it is safe for concurrent use.
type Denials struct {
	mu       sync.Mutex
	text     []byte // the end of the output, for a message that spans writes
	examined int    // text holds no unexamined sign before this
	suspects []suspect
}

// Write scans output. It never fails.
func (d *Denials) Write(output []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for piece := range slices.Chunk(output, 32*searchRadius) {
		d.text = append(d.text, piece...)
		if settled := len(d.text) - searchRadius; settled > 4*searchRadius {
			d.examine(settled)
			d.text = slices.Delete(d.text, 0, settled-searchRadius)
			d.examined = searchRadius
		}
	}
	return len(output), nil
}

// examine notes the paths around each new sign of denial that starts before end.
func (d *Denials) examine(end int) {
	for _, sign := range denialSigns() {
		for at := d.examined; len(d.suspects) < maxSuspects; at += len(sign) {
			next := bytes.Index(d.text[at:], []byte(sign))
			at += next
			if next < 0 || at >= end {
				break
			}
			before, after := d.text[max(0, at-searchRadius):at], d.text[at:min(len(d.text), at+searchRadius)]
			for _, s := range readDenial(string(before), string(after)) {
				if !slices.Contains(d.suspects, s) {
					d.suspects = append(d.suspects, s)
				}
			}
		}
	}
}

// Paths returns the sorted folders outside writable at which writes were
// denied, less those that the user could not write to anyway.
// To avoid naming the home folder or a private part of it, it gives the
// denied path itself where allowing that is enough.
func (d *Denials) Paths(writable []string) []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.examine(len(d.text))
	if len(d.suspects) == 0 {
		return nil
	}

	home, _ := os.UserHomeDir()
	private := privatePaths(home)
	var allowed, denied []string
	for _, path := range writable {
		allowed = append(allowed, resolve(path))
	}
	for _, s := range d.suspects {
		s.path = resolve(s.path)
		if !covered(s.path, allowed) && userCanWrite(s.path) {
			denied = append(denied, s.toAllow(private))
		}
	}

	slices.Sort(denied)
	var outermost []string
	for _, path := range denied {
		if !covered(path, outermost) {
			outermost = append(outermost, path)
		}
	}
	return outermost
}

// toAllow returns the path that must be writable for the denied write to succeed.
// [Writable] makes a folder of such a path if it is missing.
func (s suspect) toAllow(private []string) string {
	folder := filepath.Dir(s.path)
	info, err := os.Stat(s.path)
	switch {
	case err == nil && !info.Mode().IsRegular() && s.action != changeEntry:
		return s.path
	case !exposes(folder, private):
		return folder
	case err == nil && s.action != changeEntry, s.action == createFolder:
		return s.path
	default:
		return folder
	}
}

func covered(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return within(path, folder) })
}

// AllowLine returns the line of the settings that permits writes at paths.
func AllowLine(paths []string) string {
	home, _ := os.UserHomeDir()
	var quoted []string
	for _, path := range paths {
		for _, home := range []string{filepath.Clean(home), resolve(home)} {
			if filepath.IsAbs(home) && home != separator && within(path, home) {
				path = "~" + path[len(home):]
			}
		}
		text, _ := json.Marshal(path) // a string always encodes
		quoted = append(quoted, string(text))
	}
	return `"sandbox": {"allowWrite": [` + strings.Join(quoted, ", ") + `]}`
}
