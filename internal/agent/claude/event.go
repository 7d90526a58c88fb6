package claude

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"hench/internal/agent"
)

// event is one line of the stream. Its type says which fields are set.
type event struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	Session string `json:"session_id"`

	// These fields are set for the type "system".
	Model       string     `json:"model"`
	KeySource   string     `json:"apiKeySource"`
	RetryStatus int        `json:"error_status"`
	Tasks       []struct{} `json:"tasks"` // all that are at work in the background

	// Partial is set for the type "stream_event".
	Partial partial `json:"event"`

	// These fields are set for the type "assistant". A system event for a retry sets Error too.
	Message       message `json:"message"`
	ParentToolUse string  `json:"parent_tool_use_id"` // set for a subagent
	Error         string  `json:"error"`

	// RateLimit is set for the type "rate_limit_event".
	RateLimit rateLimit `json:"rate_limit_info"`

	// These fields are set for the type "result". An assistant event with an error sets Status and Reason too.
	Reason  string          `json:"api_error"`
	IsError bool            `json:"is_error"`
	Status  int             `json:"api_error_status"`
	Result  string          `json:"result"`
	Errors  []string        `json:"errors"`
	Output  json.RawMessage `json:"structured_output"`
	Turns   int             `json:"num_turns"`
	Denials []denial        `json:"permission_denials"`
	bill

	Subagents subagentStats `json:"subagent_stats"` // of a result
}

type subagentStats struct {
	Killed struct {
		System int `json:"system"`
	} `json:"killed"`
}

type message struct {
	ID      string  `json:"id"`
	Model   string  `json:"model"`
	Content []block `json:"content"`
	Usage   *tokens `json:"usage"`
}

// partial is an event of the API's own stream.
type partial struct {
	Type    string  `json:"type"`
	Message message `json:"message"` // of message_start
	Usage   tokens  `json:"usage"`   // of message_delta
}

// syntheticModel marks a message that the CLI wrote in the model's place.
const syntheticModel = "<synthetic>"

type block struct {
	Type  string    `json:"type"`
	Text  string    `json:"text"`
	Name  string    `json:"name"`
	Input toolInput `json:"input"`
}

type toolInput struct {
	Command     string `json:"command"`
	FilePath    string `json:"file_path"`
	Notebook    string `json:"notebook_path"`
	Pattern     string `json:"pattern"`
	URL         string `json:"url"`
	Query       string `json:"query"`
	Description string `json:"description"`
}

func (in toolInput) main() string {
	return cmp.Or(in.Command, in.FilePath, in.Pattern, in.URL, in.Query, in.Description)
}

func (in toolInput) file() string { return cmp.Or(in.FilePath, in.Notebook) }

type denial struct {
	Tool  string    `json:"tool_name"`
	Input toolInput `json:"tool_input"`
}

type rateLimit struct {
	Status  string `json:"status"`
	Overage bool   `json:"isUsingOverage"`
	// Windows holds every usage window. Older versions report only one that is nearly spent, in the embedded window.
	Windows map[string]window `json:"unifiedWindows"`
	window
}

type window struct {
	Used     *float64        `json:"utilization"`
	ResetsAt json.RawMessage `json:"resetsAt"`
}

func (w window) reset(now time.Time) time.Time {
	return agent.ParseReset(strings.Trim(string(w.ResetsAt), `"`), now)
}
