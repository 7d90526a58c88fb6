package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
)

// stateFile returns the file in which Claude Code keeps its state for each project, or "" if there is no home folder.
func stateFile() string {
	dir := os.Getenv("CLAUDE_CONFIG_DIR")
	if dir == "" {
		if dir, _ = os.UserHomeDir(); dir == "" {
			return ""
		}
	}
	return filepath.Join(dir, ".claude.json")
}

// localServers returns a configuration of the MCP servers that the user has added for their checkout alone, or nil.
// Claude Code keeps those under the checkout's path, so it would start none of them in a slot.
func (a *Agent) localServers(dir string) []byte {
	if rel, err := filepath.Rel(a.Options.Checkout, dir); err != nil || filepath.IsLocal(rel) || a.Sets("--strict-mcp-config") {
		return nil
	}
	type servers struct {
		Servers map[string]json.RawMessage `json:"mcpServers"`
	}
	var state struct {
		Projects map[string]struct {
			servers
			Disabled []string `json:"disabledMcpServers"`
		} `json:"projects"`
	}
	data, _ := os.ReadFile(stateFile()) // Claude Code itself tells of a file that it cannot read
	_ = json.Unmarshal(data, &state)
	project := state.Projects[filepath.ToSlash(a.Options.Checkout)]
	for _, name := range project.Disabled {
		delete(project.Servers, name)
	}
	if len(project.Servers) == 0 {
		return nil
	}
	config, _ := json.Marshal(project.servers) // it has just been read
	return config
}
