package goal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"hench/internal/agent"
	"hench/internal/atomicfile"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/settings"
)

// The files of a run folder, as gnhf has them.
const (
	promptFile = "prompt.md"
	notesFile  = "notes.md"
	schemaFile = "output-schema.json"
	baseFile   = "base-commit"
	stopFile   = "stop-when"
	presetFile = "commit-message"
)

// Folders finds the run folders of one checkout.
// Each folder is in git's common directory, out of reach of `git clean`, and has a link in the checkout.
type Folders struct {
	Names   Names
	Repo    *git.Repo
	Project string // the project's folder
	Runs    string // the folder of links, from Project, with slashes
}

func (s Folders) folder(id string) *Folder {
	return &Folder{
		ID: id, Names: s.Names, Shown: s.Runs + "/" + id,
		Dir:  filepath.Join(s.Repo.CommonDir, "hench", "goals", string(s.Names), id),
		link: filepath.Join(s.Project, filepath.FromSlash(s.Runs), id),
	}
}

// Has reports whether there is a run folder with the id, whether hench or gnhf made it.
func (s Folders) Has(id string) bool {
	f := s.folder(id)
	return exists(filepath.Join(f.Dir, promptFile)) || exists(filepath.Join(f.link, promptFile))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Folder is the run folder of one objective. It holds what the run needs each time that it is resumed.
type Folder struct {
	ID    string
	Names Names
	Dir   string
	Shown string // the path of the folder's link, from the project's folder
	link  string

	Objective    string
	StopWhen     string
	Conventional bool
	Base         git.Hash
	Steps        int // the highest number that a step has had
}

// Create makes a run folder, for a run that starts at HEAD.
func (s Folders) Create(ctx context.Context, id, objective string, conventional bool) (*Folder, error) {
	f := s.folder(id)
	f.Conventional = conventional
	var err error
	if f.Base, err = s.Repo.Resolve(ctx, "HEAD"); err != nil {
		return nil, fmt.Errorf("find the commit that the run starts from: %w", err)
	}
	if err := os.MkdirAll(f.Dir, 0o777); err != nil {
		return nil, fmt.Errorf("make the run folder: %w", err)
	}
	// The objective is written last, since a folder counts as a run only once it has that file.
	if err := errors.Join(f.writeMissingFiles(), f.saveState(state{Checkout: s.Repo.GitDir})); err != nil {
		return nil, err
	}
	return f, f.SetObjective(objective)
}

// Open reads a run folder.
// It moves a folder that gnhf made into git's directory, and writes any files that the folder lacks.
func (s Folders) Open(ctx context.Context, id string) (*Folder, error) {
	f := s.folder(id)
	if err := f.takeOver(); err != nil {
		return nil, fmt.Errorf("move %s to %s: %w", f.link, f.Dir, err)
	}
	objective, err := os.ReadFile(f.path(promptFile))
	if err != nil {
		return nil, fmt.Errorf("read the objective of the run %s: %w", id, err)
	}
	f.Objective = string(objective)
	f.StopWhen = f.readTrimmed(stopFile)
	f.Base = git.Hash(f.readTrimmed(baseFile))

	switch preset := strings.ToLower(f.readTrimmed(presetFile)); {
	case preset == "conventional":
		f.Conventional = true
	case preset != "default" && preset != "":
		return nil, fmt.Errorf("%s/%s holds %q\nMake it default or conventional.", f.Shown, presetFile, preset)
	case !exists(f.path(presetFile)):
		properties := gjson.Get(f.readTrimmed(schemaFile), "properties")
		f.Conventional = properties.Get("type").Exists() && properties.Get("scope").Exists()
	}
	if f.Base == "" {
		if f.Base, err = guessBase(ctx, s.Repo, id); err != nil {
			return nil, fmt.Errorf("find the commit that the run %s started from: %w", id, err)
		}
	}

	// A run with no checkout on record is given this one. Otherwise every checkout would take the run for its own.
	if kept := f.loadState(); kept.Checkout == "" {
		kept.Checkout = s.Repo.GitDir
		if err := f.saveState(kept); err != nil {
			return nil, err
		}
	}

	entries, err := os.ReadDir(f.Dir)
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry.Name(), "iteration-"); ok {
			number, _ := strconv.Atoi(strings.TrimSuffix(rest, ".jsonl"))
			f.Steps = max(f.Steps, number)
		}
	}
	return f, errors.Join(err, f.writeMissingFiles())
}

// writeMissingFiles writes the files that the folder lacks, and the link to it.
func (f *Folder) writeMissingFiles() error {
	preset := "default"
	if f.Conventional {
		preset = "conventional"
	}
	for name, text := range map[string]string{
		baseFile:   string(f.Base) + "\n",
		presetFile: preset + "\n",
		notesFile:  fmt.Sprintf("# %s run: %s\n\nObjective: see %s/%s\n\n## Iteration Log\n", f.Names, f.ID, f.Shown, promptFile),
	} {
		if !exists(f.path(name)) {
			if err := f.write(name, text); err != nil {
				return err
			}
		}
	}
	f.Relink()
	return f.writeSchema()
}

// Relink makes the link in the checkout again, if it is gone.
func (f *Folder) Relink() {
	if f.link != "" {
		journal.Link(f.Dir, f.link)
	}
}

// SetObjective replaces the objective, and drops any question about the old one.
// The run keeps its id, notes, base and numbering.
func (f *Folder) SetObjective(objective string) error {
	if kept := f.loadState(); kept.Question != nil {
		kept.Question = nil
		if err := f.saveState(kept); err != nil {
			return err
		}
	}
	f.Objective = objective
	return f.write(promptFile, objective)
}

// SetStopWhen replaces the stop condition. An empty one clears it.
func (f *Folder) SetStopWhen(condition string) error {
	var err error
	f.StopWhen = strings.TrimSpace(condition)
	if f.StopWhen != "" {
		err = f.write(stopFile, f.StopWhen+"\n")
	} else if exists(f.path(stopFile)) {
		err = os.Remove(f.path(stopFile))
	}
	return errors.Join(err, f.writeSchema())
}

// Journal returns the path of the run's journal.
func (f *Folder) Journal() string { return f.path(string(f.Names) + ".log") }

func (f *Folder) schema() agent.Schema {
	return agent.Schema{Conventional: f.Conventional, Stop: f.StopWhen != ""}
}

func (f *Folder) writeSchema() error {
	data, err := json.MarshalIndent(json.RawMessage(f.schema().JSON()), "", "  ")
	if err != nil {
		return err
	}
	return f.write(schemaFile, string(data))
}

func (f *Folder) path(name string) string { return filepath.Join(f.Dir, name) }

func (f *Folder) write(name, text string) error {
	if err := atomicfile.Write(f.path(name), []byte(text), 0o666); err != nil {
		return fmt.Errorf("write %s in the run folder: %w", name, err)
	}
	return nil
}

// readTrimmed returns a small file's text, trimmed, or "" if there is no such file.
func (f *Folder) readTrimmed(name string) string {
	text, _ := settings.ReadText(f.path(name))
	return strings.TrimSpace(text)
}

// Title returns the start of the objective, on one line.
func (f *Folder) Title() string {
	return clip(strings.Join(strings.Fields(clip(f.Objective, 1000)), " "), 200)
}

func (f *Folder) outputPath(number int) string {
	return f.path(fmt.Sprintf("iteration-%d.jsonl", number))
}

func allFolders(repo *git.Repo) []*Folder {
	var folders []*Folder
	for _, names := range []Names{Hench, Gnhf} {
		store := Folders{Names: names, Repo: repo}
		entries, _ := os.ReadDir(filepath.Dir(store.folder("any").Dir)) // the folder may not exist
		for _, entry := range entries {
			folders = append(folders, store.folder(entry.Name()))
		}
	}
	return folders
}
