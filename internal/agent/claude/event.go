package claude

import (
	"cmp"
	"encoding/json"
)

// event is one line of the stream. Its type says which fields are set.
type event struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	Session string `json:"session_id"`

	// system
	Model       string `json:"model"`
	RetryStatus int    `json:"error_status"`

	// assistant; Error is on system retries too
	Message       message `json:"message"`
	ParentToolUse string  `json:"parent_tool_use_id"` // set for a subagent
	Error         string  `json:"error"`

	// rate_limit_event
	RateLimit rateLimit `json:"rate_limit_info"`

	// result; Status is on assistant errors too
	IsError bool            `json:"is_error"`
	Status  int             `json:"api_error_status"`
	Result  string          `json:"result"`
	Errors  []string        `json:"errors"`
	Output  json.RawMessage `json:"structured_output"`
	Turns   int             `json:"num_turns"`
	Denials []denial        `json:"permission_denials"`
	bill
}

type message struct {
	ID      string  `json:"id"`
	Model   string  `json:"model"`
	Content []block `json:"content"`
	Usage   *tokens `json:"usage"`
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
	Pattern     string `json:"pattern"`
	URL         string `json:"url"`
	Query       string `json:"query"`
	Description string `json:"description"`
}

func (in toolInput) main() string {
	return cmp.Or(in.Command, in.FilePath, in.Pattern, in.URL, in.Query, in.Description)
}

type denial struct {
	Input toolInput `json:"tool_input"`
}

type rateLimit struct {
	Status   string          `json:"status"`
	ResetsAt json.RawMessage `json:"resetsAt"`
	Overage  bool            `json:"isUsingOverage"`
}
