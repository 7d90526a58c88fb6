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

	Failure *Failure    // when set, the fields above are not sent
	Limit   *core.Limit // the subscription's window is spent; with no Failure, overage pays
	Header  http.Header
}

// ToolCall asks the agent to use one of its tools.
type ToolCall struct {
	Name  string
	Input any // is sent as JSON
}

// Failure is an HTTP error.
type Failure struct {
	Status  int
	Message string
}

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
func Unauthorized() Reply { return Fail(http.StatusUnauthorized, "invalid x-api-key") }

// NoCredit refuses a request from an account that cannot pay.
func NoCredit() Reply { return Fail(http.StatusBadRequest, "Your credit balance is too low.") }

// UnknownModel refuses the model that was asked for.
func UnknownModel(model string) Reply { return Fail(http.StatusNotFound, "model: "+model) }

// Overloaded refuses a request for now.
func Overloaded() Reply { return Fail(StatusOverloaded, "Overloaded") }

// Fail answers with an HTTP error.
func Fail(status int, message string) Reply {
	return Reply{Failure: &Failure{Status: status, Message: message}}
}
