package codex

import (
	"bufio"
	"cmp"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/tidwall/gjson"

	"hench/internal/agent"
	"hench/internal/core"
)

// rollout follows the file in which Codex saves a thread.
// The file has what the output lacks: the model, the tokens after each
// request, the usage windows and the code of an error. A call still works if the file is missing.
type rollout struct {
	path   string
	offset int64
	failed turnError // of the latest turn
}

// catchUp reads the whole lines that have been added to the file.
func (r *rollout) catchUp(s *agent.Stream) {
	if r.path == "" && s.Reply.Session != "" && home() != "" {
		if found, _ := fs.Glob(os.DirFS(home()), "sessions/*/*/*/rollout-*-"+s.Reply.Session+".jsonl"); len(found) == 1 {
			r.path = home() + found[0]
		}
	}
	file, err := os.Open(r.path)
	if err != nil {
		return
	}
	defer file.Close()
	if _, err := file.Seek(r.offset, io.SeekStart); err != nil {
		return
	}
	lines := bufio.NewReader(file)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		r.offset += int64(len(line))
		r.read(s, gjson.ParseBytes(line))
	}
}

func (r *rollout) read(s *agent.Stream, record gjson.Result) {
	payload := record.Get("payload")
	if record.Get("type").Str == "turn_context" {
		s.Reply.Model = cmp.Or(payload.Get("model").Str, s.Reply.Model)
	}
	switch payload.Get("type").Str {
	case "task_complete":
		r.failed.message = payload.Get("error.message").Str
		r.failed.code = payload.Get("error.codex_error_info").Str
	case "token_count":
		r.failed.reached = payload.Get("rate_limits.rate_limit_reached_type").Str
		readCounts(s, payload)
	}
}

func readCounts(s *agent.Stream, payload gjson.Result) {
	tokens, _ := agent.TokensOf(payload.Get("info.total_token_usage"))
	s.SpendSessionSoFar(agent.CacheApart(tokens))

	var windows []core.Window
	for _, w := range payload.Get("rate_limits.[primary,secondary]").Array() {
		if used, reset := w.Get("used_percent"), w.Get("resets_at").Int(); used.Exists() && reset > 0 {
			windows = append(windows, core.Window{Used: used.Float() / 100, Reset: time.Unix(reset, 0)})
		}
	}
	if windows != nil {
		s.Reply.Windows = windows
		s.PaidBy(agent.Login())
	}
}
