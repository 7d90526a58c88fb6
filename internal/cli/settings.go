package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"hench/internal/atomicfile"
	"hench/internal/goal"
	"hench/internal/settings"
)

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

// loadUserSettings lays the settings in the user's home folder over s.
func (a *app) loadUserSettings(s *settings.Settings, flags *pflag.FlagSet) error {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil //nolint:nilerr // with no home there are no such settings
	}
	path := filepath.Join(home, a.names.Folder(), "config.yml")
	// gnhf's users expect the file to appear, holding their first call's agent.
	if _, err := os.Lstat(path); err != nil && a.names == goal.Gnhf && os.MkdirAll(filepath.Dir(path), 0o777) == nil {
		agent := cmp.Or(flags.Lookup("agent").Value.String(), settings.Claude)
		if strings.Contains(agent, ":") {
			agent = strconv.Quote(agent)
		}
		_ = atomicfile.Write(path, fmt.Appendf(nil, firstUserSettings, agent), 0o666) // the run does not need it
	}
	return refuse(s.LoadUser(path, a.warn))
}

// settingsInForce reads the user's and the project's settings.
func (a *app) settingsInForce(p *project, flags *pflag.FlagSet) (*settings.Settings, error) {
	s := settings.Defaults()
	if err := a.loadUserSettings(s, flags); err != nil {
		return nil, err
	}
	return s, refuse(p.loadSettings(s, a.warn))
}

// secretsIn lists the values that the settings hold or name, and that no record may.
func secretsIn(s *settings.Settings) []string {
	secrets := []string{s.NotifyWebhook}
	for _, vendor := range s.LLM.Vendors {
		secrets = append(secrets, vendor.Key, os.Getenv(vendor.KeyEnv))
	}
	return secrets
}

// addSettingFlags gives a command the flags of only some settings.
func addSettingFlags(flags *pflag.FlagSet, names ...string) {
	var all pflag.FlagSet
	settings.AddFlags(&all, settings.Defaults())
	for _, name := range names {
		flags.AddFlag(all.Lookup(name))
	}
}
