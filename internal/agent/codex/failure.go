package codex

import (
	"strings"
	"time"

	"hench/internal/agent"
	"hench/internal/core"
)

// turnError is what a rollout says of a failed turn. Codex's output has only the message.
type turnError struct {
	message string
	code    string // such as "usage_limit_exceeded"
	reached string // which limit, such as "workspace_owner_credits_depleted"
}

// explain adds the cause that the code shows to a call's failure, which may be nil.
func (e turnError) explain(f *agent.Failure, windows []core.Window) {
	if f == nil || f.Words != e.message { // the rollout of a resumed thread holds earlier turns too
		return
	}
	switch e.code {
	case "unauthorized":
		f.Cause = agent.BadLogin
	case "model_not_found":
		f.Cause = agent.UnknownModel
	case "api_key_spend_limit_exceeded", "project_spend_limit_exceeded", "organization_spend_limit_exceeded":
		f.Cause = agent.NoCredit
	case "server_overloaded", "internal_server_error":
		f.Cause = agent.Outage
	case "rate_limit_exceeded":
		f.Cause = agent.UsageLimit
	case "usage_limit_exceeded":
		// On some plans a workspace's credits are used only once a window is spent, so the window's reset ends the limit.
		if f.Reset = lastReset(windows); !f.Reset.IsZero() {
			f.Cause = agent.UsageLimit
		} else if strings.HasPrefix(e.reached, "workspace_") {
			f.Cause = agent.NoCredit
		}
	}
}

// lastReset returns the time at which all the spent windows have reset, or zero if none is spent.
func lastReset(windows []core.Window) (reset time.Time) {
	for _, w := range windows {
		if w.Used >= 1 && w.Reset.After(reset) {
			reset = w.Reset
		}
	}
	return reset
}
