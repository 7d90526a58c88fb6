package claude

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io/fs"
	"os"

	"hench/internal/agent"
)

// costState is the type of the line in which the CLI saves a session's totals as it exits, also after SIGTERM.
const costState = "cost-state"

// settleUnbilled reads the usage of a call that ended without a result from the session's file.
// If that file is missing, the counts so far stand.
func (s *stream) settleUnbilled() {
	m := &s.meter
	if m.open == nil {
		return
	}
	saved := m.sum(savedUsage(s.reply.Session).since(m.earlier))
	// The file is out of date if the CLI was killed, and lacks a request that was under way.
	if counted := m.total(); saved.CostUSD > counted.CostUSD {
		if saved.Tokens.Total() < counted.Tokens.Total() {
			saved.Tokens = counted.Tokens
		}
		saved.TokensPartial = true
		saved.CostPartial = true
		m.billed = &saved
		m.open = nil
		s.spend(true)
	}
}

// savedUsage returns what a session had used when its process last exited, or nil.
func savedUsage(session string) modelUsage {
	folder := agent.Folder("CLAUDE_CONFIG_DIR", ".claude")
	if folder == "" || session == "" {
		return nil
	}
	found, _ := fs.Glob(os.DirFS(folder), "projects/*/"+session+".jsonl")
	if len(found) != 1 {
		return nil
	}
	file, err := os.Open(folder + found[0])
	if err != nil {
		return nil
	}
	defer file.Close()

	var last modelUsage
	lines := bufio.NewReaderSize(file, 64<<10)
	for {
		line, _, err := lines.ReadLine() // a longer line comes in pieces, which are not JSON
		if err != nil {
			return last
		}
		var state struct {
			Type    string     `json:"type"`
			Models  modelUsage `json:"modelUsage"`
			Guessed bool       `json:"hasUnknownModelCost"`
		}
		if !bytes.Contains(line, []byte(costState)) || json.Unmarshal(line, &state) != nil || state.Type != costState {
			continue
		}
		last = state.Models
		for model, u := range last {
			if state.Guessed { // it does not say for which of them
				u.Basis = guessedBasis
				last[model] = u
			}
		}
	}
}

// since returns what has been added to an earlier count of the same session.
func (models modelUsage) since(earlier modelUsage) modelUsage {
	added := modelUsage{}
	for model, u := range models {
		before := earlier[model]
		u.Input -= before.Input
		u.Output -= before.Output
		u.CacheWrite -= before.CacheWrite
		u.CacheRead -= before.CacheRead
		u.CacheWriteHour -= before.CacheWriteHour
		if u.Cost != nil && before.Cost != nil {
			u.Cost = new(*u.Cost - *before.Cost)
		}
		added[model] = u
	}
	return added
}
