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

// Folders is where the run folders of one checkout are. Each lives in git's
// common directory, out of reach of `git clean`, and has a link in the checkout.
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

// Has reports whether there is a run folder with the id, ours or gnhf's.
func (s Folders) Has(id string) bool {
	f := s.folder(id)
	return exists(filepath.Join(f.Dir, promptFile)) || exists(filepath.Join(f.link, promptFile))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Folder is what a run toward one objective keeps, across all the times that it is resumed.
type Folder struct {
	ID    string
	Names Names
	Dir   string
	Shown string // its link, from the project's folder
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
		return nil, err
	}
	if err := os.MkdirAll(f.Dir, 0o777); err != nil {
		return nil, err
	}
	// The prompt goes last, since it is what makes the folder count.
	if err := errors.Join(f.complete(), f.saveState(state{Checkout: s.Repo.GitDir})); err != nil {
		return nil, err
	}
	return f, f.SetObjective(objective)
}

// Open reads a run folder. It takes over one that gnhf made, and completes one that lacks later files.
func (s Folders) Open(ctx context.Context, id string) (*Folder, error) {
	f := s.folder(id)
	if err := f.takeOver(); err != nil {
		return nil, fmt.Errorf("move %s to %s: %w", f.link, f.Dir, err)
	}
	objective, err := os.ReadFile(f.path(promptFile))
	if err != nil {
		return nil, err
	}
	f.Objective, f.StopWhen, f.Base = string(objective), f.readWord(stopFile), git.Hash(f.readWord(baseFile))

	switch preset := strings.ToLower(f.readWord(presetFile)); {
	case preset == "conventional":
		f.Conventional = true
	case preset != "default" && preset != "":
		return nil, fmt.Errorf("%s/%s holds %q\nMake it default or conventional.", f.Shown, presetFile, preset)
	case !exists(f.path(presetFile)):
		properties := gjson.Get(f.readWord(schemaFile), "properties")
		f.Conventional = properties.Get("type").Exists() && properties.Get("scope").Exists()
	}
	if f.Base == "" {
		if f.Base, err = guessBase(ctx, s.Repo, id); err != nil {
			return nil, err
		}
	}

	// With no owner on record, every other checkout would take the run for its own.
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
	return f, errors.Join(err, f.complete())
}

// complete writes the files that are missing, and the link.
func (f *Folder) complete() error {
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

// SetObjective replaces the objective. The run keeps its id, notes, base and numbering,
// and drops a question about the old one.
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

// Journal is the path of the run's journal.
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
	return atomicfile.Write(f.path(name), []byte(text), 0o666)
}

// readWord returns a small file's text, trimmed, or "" if there is no such file.
func (f *Folder) readWord(name string) string {
	text, _ := settings.ReadText(f.path(name))
	return strings.TrimSpace(text)
}

// Title is the start of the objective, on one line.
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
		entries, _ := os.ReadDir(filepath.Dir(store.folder("any").Dir)) // there may be none
		for _, entry := range entries {
			folders = append(folders, store.folder(entry.Name()))
		}
	}
	return folders
}
