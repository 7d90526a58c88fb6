package ui

import (
	"fmt"
	"strconv"
	"time"

	"hench/internal/core"
)

// Duration formats a duration as 5s, 3m 5s or 2h 3m.
func Duration(d time.Duration) string {
	switch s := int(d.Round(time.Second).Seconds()); {
	case d < 950*time.Millisecond:
		return fmt.Sprintf("%.1fs", max(d, 0).Seconds())
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm %ds", s/60, s%60)
	default:
		return fmt.Sprintf("%dh %dm", s/3600, s/60%60)
	}
}

// Count formats a number as 999, 1.2K or 1.5M.
func Count(n int64) string {
	switch {
	case n < 1000:
		return strconv.FormatInt(n, 10)
	case n < 999_950:
		return fmt.Sprintf("%.1fK", float64(n)/1e3)
	case n < 999_950_000:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	default:
		return fmt.Sprintf("%.1fB", float64(n)/1e9)
	}
}

// TokenTotal formats the sum of a usage's tokens, and says if it is unknown or
// a lower bound.
func TokenTotal(u core.Usage) string {
	return hedged(Count(u.Tokens.Total()), u.TokensPartial, u.Tokens.Total() == 0)
}

// Tokens is TokenTotal with its four parts.
func Tokens(u core.Usage) string {
	return TokenTotal(u) + TokenParts(u)
}

// TokenParts formats the four kinds of token, to follow a total. It is empty if
// the total is zero.
func TokenParts(u core.Usage) string {
	t := u.Tokens
	if t.Total() == 0 {
		return ""
	}
	return fmt.Sprintf(" (%s in, %s out, %s cache read, %s cache write)",
		Count(t.Input), Count(t.Output), Count(t.CacheRead), Count(t.CacheWrite))
}

// Cost formats a usage's cost, and says if it is unknown or a lower bound.
func Cost(u core.Usage) string {
	text := fmt.Sprintf("$%.2f", u.CostUSD)
	if u.CostUSD > 0 && u.CostUSD < 0.01 {
		text = fmt.Sprintf("$%.4f", u.CostUSD)
	}
	return hedged(text, u.CostPartial, u.CostUSD == 0)
}

func hedged(figure string, partial, zero bool) string {
	switch {
	case partial && zero:
		return "unknown"
	case partial:
		return "at least " + figure
	default:
		return figure
	}
}

// Plural returns "1 task" or "2 tasks".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// ShortID is as much of an id or a hash as people need to name it.
func ShortID(id string) string { return id[:min(len(id), 8)] }

// Outcome says in a few words how an attempt ended.
func Outcome(o core.Outcome) string {
	switch o {
	case core.NoChange:
		return "changed nothing"
	case core.Learned:
		return "changed nothing, and learned something new"
	case core.GaveUp:
		return "the agent gave up"
	case core.AgentError:
		return "agent error"
	case core.Unusable:
		return "unusable work"
	case core.TimedOut:
		return "timed out"
	case core.HookFailed:
		return "a hook refused the commit"
	case core.GateFailed:
		return "gate failed"
	case core.Conflict:
		return "a conflict with work that landed"
	case core.Parked:
		return "the agent has a question"
	case core.NoGain:
		return "no gain"
	case core.HoldsSecret:
		return "the work held a secret"
	case core.Protected:
		return "changed a protected path"
	case core.NeedsTest:
		return "no test shows the change"
	case core.NeedsFixes:
		return "the review asks for fixes"
	case core.ReviewFailed:
		return "must-fix findings remain"
	case core.ReviewError:
		return "the reviewer failed"
	case core.OverBudget:
		return "token budget used up"
	case core.Limited:
		return "usage limit"
	case core.Unavailable:
		return "provider unavailable"
	case core.ShareSpent:
		return "used its share of --max-cost"
	case core.Lost:
		return "its worker was lost"
	case core.SetAside:
		return "its worker was set aside"
	case core.Refused:
		return "failed before the model answered"
	case core.Rejected:
		return "permanent error"
	default:
		return string(o)
	}
}

// PauseReason says what a run waits for, in words that follow "waiting for".
func PauseReason(why core.PauseReason) string {
	switch why {
	case core.UsageLimit:
		return "the usage limit to reset"
	case core.OverageWait:
		return "the usage window to reset, since extra usage (overage) is being billed"
	case core.ReserveWait:
		return "the usage window to reset, since only its reserve is left"
	case core.Outage:
		return "the provider to come back"
	default:
		return "the next try after an agent error"
	}
}
