package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"hench/internal/jsonedit"
)

// Editor changes a project's settings files. It reads only their JSON, so it can mend a file with a bad value.
// Nothing is written before Save.
type Editor struct {
	config, shared, local *document
}

// document is the text of one settings file.
type document struct {
	name, path string
	bare       bool // hench's keys are at the top
	text, was  string
	fault      error // why it cannot be edited
}

// Edit opens the project's settings files.
func Edit(layout Layout) *Editor {
	return &Editor{openDocument(layout, layout.Config()), openDocument(layout, layout.Shared), openDocument(layout, layout.Local)}
}

func openDocument(layout Layout, name string) *document {
	d := &document{name: name, path: layout.Abs(name), bare: name == layout.Config(), text: "{}\n"}
	data, err := os.ReadFile(d.path)
	root, syntaxErr := parseJSON(DecodeText(data))
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		d.fault = err
	case syntaxErr != nil:
		d.fault = fmt.Errorf("%s:%w", name, syntaxErr)
	case root.kind == null:
	case root.kind != objectNode:
		d.fault = fmt.Errorf("%s:%w", name, root.errorf("expected keys with their values"))
	case !json.Valid([]byte(strings.TrimPrefix(string(data), "\ufeff"))):
		d.fault = fmt.Errorf("%s is not UTF-8, so hench cannot edit it\nSave it as UTF-8, or edit it by hand.", name)
	default:
		d.text = string(data)
	}
	d.was = d.text
	return d
}

// documents lists the files, the one that wins last.
func (e *Editor) documents() []*document { return []*document{e.config, e.shared, e.local} }

// Set gives a key a value from Key.Parse, in the file where that takes effect, and returns the file's name.
func (e *Editor) Set(k Key, value string, local bool) (string, error) {
	documents := e.documents()
	switch {
	case local || k.setting.Private:
		documents = documents[2:]
	case isBelow(k.base, "llm"):
		documents = documents[1:]
	}
	target := documents[0]
	for _, d := range documents {
		if d.fault != nil { // it may set the key
			return "", d.fault
		}
		if len(d.spellings(k)) > 0 {
			target = d
		}
	}
	target.set(k, value)
	return target.name, nil
}

// Unset takes a key out of every file, or only the local one, and returns the names of those that had it.
func (e *Editor) Unset(k Key, local bool) (names []string, err error) {
	for _, d := range e.documents() {
		if local && d != e.local {
			continue
		}
		if d.fault != nil {
			return nil, d.fault
		}
		if spellings := d.spellings(k); len(spellings) > 0 {
			d.keepingMaxTokens(func() {
				for _, base := range spellings {
					d.text = rootObject(d.text).remove(d.pathOf(base, k.entry))
				}
			})
			names = append(names, d.name)
		}
	}
	return names, nil
}

// Written returns the entry of a key that hench does not use, as the files have it.
func (e *Editor) Written(k Key) Entry {
	entry := Entry{Key: k.String(), Value: json.RawMessage("null"), Source: BuiltIn}
	for _, d := range e.documents() {
		if value := d.get(k.base, ""); value != "" {
			entry.Value, entry.Source = json.RawMessage(value), d.name
		}
	}
	return entry
}

// Save writes the files that have changed. The local one may hold keys, so it is for its owner alone.
func (e *Editor) Save() error {
	for _, d := range e.documents() {
		if d.text != d.was {
			if err := writeFile(d.path, d.text, d == e.local); err != nil {
				return fmt.Errorf("write %s: %w", d.name, err)
			}
		}
	}
	return nil
}

func (d *document) pathOf(base, entry string) []string {
	if d.bare {
		base = strings.TrimPrefix(base, "hench.")
	}
	if entry == "" {
		return strings.Split(base, ".")
	}
	return append(strings.Split(base, "."), entry)
}

func (d *document) get(base, entry string) string {
	return rootObject(d.text).get(d.pathOf(base, entry))
}

const (
	maxTokensKey = "hench.maxTokens"
	budgetKey    = "hench.tokenBudget"
	replyCapKey  = "hench.maxReplyTokens"
)

// maxTokensMeans returns the setting that maxTokens stands for in this file.
func (d *document) maxTokensMeans() string {
	own, _ := parseJSON(DecodeText([]byte(d.text))) // it was read when the file was opened
	if !d.bare {
		own = own.child("hench")
	}
	if capsReplies(own) {
		return replyCapKey
	}
	return budgetKey
}

// spellings lists the keys under which the file sets k.
func (d *document) spellings(k Key) []string {
	bases := []string{k.base}
	if !k.Ignored() {
		bases = slices.DeleteFunc([]string{k.setting.Key, k.setting.Alias}, func(base string) bool { return base == "" || base == maxTokensKey })
	}
	if k.Is(d.maxTokensMeans()) {
		bases = append(bases, maxTokensKey)
	}
	if isBelow(k.setting.Key, "llm.claude") && !d.bare {
		bases = append(bases, strings.TrimPrefix(k.setting.Key, "llm."))
	}
	return slices.DeleteFunc(bases, func(base string) bool { return d.get(base, k.entry) == "" })
}

// set keeps the file's own spelling of a key, if it has one.
func (d *document) set(k Key, value string) {
	bases := d.spellings(k)
	if len(bases) == 0 {
		bases = []string{k.base}
		if k.base == maxTokensKey && d.maxTokensMeans() != budgetKey {
			bases[0] = budgetKey
		}
	}
	d.keepingMaxTokens(func() {
		for _, base := range bases {
			spelled := inUnitOf(base, value)
			if inMilliseconds(k.base) && !inMilliseconds(base) {
				spelled = jsonedit.Encode(value + "ms")
			}
			d.text = rootObject(d.text).set(d.pathOf(base, k.entry), spelled)
		}
	})
}

// keepingMaxTokens makes an edit, and gives maxTokens its plain name if the edit would change what it means.
func (d *document) keepingMaxTokens(edit func()) {
	meant := d.maxTokensMeans()
	edit()
	if value := d.get(maxTokensKey, ""); value != "" && d.maxTokensMeans() != meant {
		d.text = rootObject(d.text).set(d.pathOf(meant, ""), value)
		d.text = rootObject(d.text).remove(d.pathOf(maxTokensKey, ""))
	}
}
