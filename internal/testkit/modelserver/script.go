// Package modelserver is a scripted stand-in for a model provider, so that tests
// can drive real agents with no key. A script knows nothing of the wire format.
package modelserver

import (
	"net/http"
	"time"

	"hench/internal/core"
)

// Script answers one request. Calls do not overlap.
type Script func(Request) Reply

// Request is what an agent asked of the model.
type Request struct {
	Model       string
	Prompt      string       // the first user message, without the agent's own reminders
	Text        string       // every text of the conversation, with the system prompt and tool results
	Turn        int          // 1, plus the model's replies so far in this conversation
	ToolResults []ToolResult // those that came since the model's last reply
	Tools       []string     // the names of the tools on offer

	Path   string
	Header http.Header
	Body   string // as it came, for a test of the wire format itself
}

// ToolResult is the outcome of a ToolCall.
type ToolResult struct {
	Text    string
	IsError bool
}

// Reply is the model's answer, or the provider's refusal.
type Reply struct {
	Text      string
	ToolCalls []ToolCall
	Usage     core.Tokens
	End       End
	Thinks    bool // before its text and before each call, in the Messages and Responses formats

	Failure *Failure    // when set, the fields above are not sent
	Limit   *core.Limit // the subscription's window is spent; with no Failure, overage pays
	Header  http.Header
}

// End is the way in which a reply ends.
type End int

// The kinds of End.
const (
	Whole         End = iota
	CutOff            // the model ran out of tokens, half-way through its last tool call if it has one
	Broken            // the stream stops after the content, with no reason given
	MalformedCall     // in Chat Completions, Gemini's reason for a tool call that it could not read
)

// ToolCall asks the agent to use one of its tools.
type ToolCall struct {
	Name  string
	Input any // sent as JSON; in the Responses format, a string calls a custom tool
}

// arguments returns the input of the reply's i-th call as it goes into a stream.
func (r Reply) arguments(i int) string {
	text := toJSON(r.ToolCalls[i].Input)
	if r.End == CutOff && i == len(r.ToolCalls)-1 {
		return text[:len(text)/2]
	}
	return text
}

// promptTokens includes the cached tokens, as every format but Anthropic's
// does.
func (r Reply) promptTokens() int64 { return r.Usage.Input + r.Usage.CacheRead + r.Usage.CacheWrite }

// Failure is an HTTP error.
type Failure struct {
	Status  int
	Message string

	cause cause
}

// cause marks the failures that each provider reports in a way of its own.
type cause int

const (
	badKey cause = iota + 1
	noCredit
	unknownModel
	overloaded
	tooLong
)

// StatusOverloaded is the status with which providers shed load.
const StatusOverloaded = 529

// WithOverage returns r as billed to extra usage, in a window that ends at reset.
func (r Reply) WithOverage(reset time.Time) Reply {
	r.Limit = &core.Limit{Reset: reset}
	return r
}

// SubscriptionLimit refuses a request until reset.
// An agent that uses an API key sees a plain 429.
func SubscriptionLimit(reset time.Time) Reply {
	reply := Fail(http.StatusTooManyRequests, "the usage window is spent")
	reply.Limit = &core.Limit{Reset: reset}
	return reply
}

// Unauthorized refuses the agent's key or login.
func Unauthorized() Reply { return refuse(badKey, http.StatusUnauthorized, "invalid x-api-key") }

// NoCredit refuses a request from an account that cannot pay.
func NoCredit() Reply {
	return refuse(noCredit, http.StatusBadRequest, "Your credit balance is too low.")
}

// UnknownModel refuses the model that was asked for.
func UnknownModel(model string) Reply {
	return refuse(unknownModel, http.StatusNotFound, "model: "+model)
}

// Overloaded refuses a request for now.
func Overloaded() Reply { return refuse(overloaded, StatusOverloaded, "Overloaded") }

// TooLong refuses a conversation that does not fit the model's context.
func TooLong() Reply {
	return refuse(tooLong, http.StatusBadRequest, "prompt is too long: 210000 tokens > 200000 maximum")
}

// Fail answers with an HTTP error, with the same status and message in every
// format. The helpers above use each provider's own status and words.
func Fail(status int, message string) Reply { return refuse(0, status, message) }

func refuse(c cause, status int, message string) Reply {
	return Reply{Failure: &Failure{Status: status, Message: message, cause: c}}
}
