package resident

import "hench/internal/agent"

// XDGFolders returns the data, state, cache and config folders of a program, for agent.Traits.State.
func XDGFolders(program string) []string {
	return agent.State(
		agent.Folder("XDG_DATA_HOME", ".local/share", program), agent.Folder("XDG_STATE_HOME", ".local/state", program),
		agent.Folder("XDG_CACHE_HOME", ".cache", program), agent.Folder("XDG_CONFIG_HOME", ".config", program),
	)
}
