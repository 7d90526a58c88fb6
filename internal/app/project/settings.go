package project

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"hench/internal/app/exit"
	"hench/internal/atomicfile"
	"hench/internal/goal"
	"hench/internal/settings"
)

// LoadSettings applies the project's settings files to s.
func (p *Project) LoadSettings(s *settings.Settings, warn func(string)) error {
	return s.Load(p.Layout, func(name string) bool { return p.Repo != nil && p.Repo.Tracks(context.Background(), p.Prefix+name) }, warn)
}

// SaveSettings writes an editor's changes, so that git sees the project's settings file and never a local one.
func (p *Project) SaveSettings(editor *settings.Editor) error {
	if err := p.HideOwnFiles(); err != nil {
		return err
	}
	if err := editor.Save(); err != nil {
		return err
	}
	return p.HideOwnFiles() // the edit may have moved the last secret out of the project's file
}

const firstUserSettings = `# The agent that does the work.
agent: %s

# Failed steps in a row that end a run.
maxConsecutiveFailures: 3

# Keep the machine awake during a run.
preventSleep: true

# Conventional commit subjects, for new runs:
# commitMessage:
#   preset: conventional

# An agent's program, further arguments and model:
# agentPathOverride:
#   claude: ~/bin/claude
# agentArgsOverride:
#   claude: [--add-dir, ../shared]
# agentModel:
#   claude: opus
`

// LoadUserSettings applies the settings file in the user's home folder to s.
// Under the name gnhf, it first creates a missing file, with firstAgent as the agent if that is not empty.
func LoadUserSettings(s *settings.Settings, names goal.Names, firstAgent string, warn func(string)) error {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil //nolint:nilerr // with no home there are no such settings
	}
	path := filepath.Join(home, names.Folder(), "config.yml")
	// gnhf's users expect the file to appear, holding their first call's agent.
	if _, err := os.Lstat(path); err != nil && names == goal.Gnhf && os.MkdirAll(filepath.Dir(path), 0o777) == nil {
		agent := cmp.Or(firstAgent, settings.Claude)
		if strings.Contains(agent, ":") {
			agent = strconv.Quote(agent)
		}
		_ = atomicfile.Write(path, fmt.Appendf(nil, firstUserSettings, agent), 0o666) // the run works without the file
	}
	return exit.Refuse(s.LoadUser(path, warn))
}
