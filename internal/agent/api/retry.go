package api

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"hench/internal/agent"
	"hench/internal/proc"
)

const (
	firstPause = 500 * time.Millisecond
	// longestPause is the longest that the loop waits by itself.
	// A longer wait is left to the engine, which shows it and can use another agent.
	longestPause = time.Minute
)

// ask gets the model's next reply. It retries passing failures, and trims a conversation that is too long.
func (l *loop) ask(ctx context.Context) (answer, error) {
	for retries := 0; ; {
		a, err := l.request(ctx)
		if err == nil || ctx.Err() != nil || errors.Is(err, proc.ErrIdle) {
			return a, err
		}
		r, ok := errors.AsType[*refusal](err)
		if !ok {
			r = &refusal{body: err.Error()}
		}
		words := l.report.keys.Replace(l.server.url.Host + ": " + r.Error())
		l.report.note("%s", words)

		if l.askForLess(r) {
			continue
		}
		if r.tooLong() {
			return a, fmt.Errorf("%s\nNothing more can be left out. Use a model with a larger context, or split the work.", words)
		}

		now := l.options.Now()
		reset := r.reset(now)
		if !l.conv.hasReply() && !l.conv.chatOnly {
			words += l.server.gatewayHint(r.status)
		}
		failure := l.sort(err, r, words, now, reset)
		if !r.worthRetrying(failure) {
			return a, failure
		}
		pause := backOff(retries)
		if !reset.IsZero() {
			pause = reset.Sub(now)
		}
		if pause > longestPause {
			return a, &agent.Error{Class: agent.Limit, Message: words, Reset: reset}
		}
		retries++
		if retries > l.options.MaxRetries {
			return a, failure
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return a, context.Cause(ctx)
		}
	}
}

// askForLess shrinks the next request in the way that r calls for, and reports whether it could.
func (l *loop) askForLess(r *refusal) bool {
	overLimit := r.aboutReplyLimit()
	if r.tooLong() {
		// Some servers count the limit on the reply against the context, so the
		// larger of the limit and the conversation is reduced.
		overLimit = l.conv.room.reply > l.conv.tokens()
	}
	if overLimit && l.conv.room.halveReply() {
		l.report.note("lowered the limit on a reply to %d tokens", l.conv.room.reply)
		return true
	}
	if r.tooLong() {
		if freed := l.conv.overflowed(); freed > 0 {
			l.trimmed(freed)
			return true
		}
	}
	if (r.tooLong() || r.aboutThinking()) && l.conv.dropThinking() {
		l.report.note("removed the model's thinking from the conversation")
		return true
	}
	return false
}

// request makes one request, and counts what it used if it fails.
// The idle timeout runs only here: tools have a limit of their own.
func (l *loop) request(ctx context.Context) (answer, error) {
	if ctx.Err() != nil {
		return answer{}, context.Cause(ctx)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	w := wire{onData: func() {}}
	if l.req.IdleTimeout > 0 {
		idle := proc.AfterFunc(l.req.IdleTimeout, func() { stop(proc.ErrIdle) })
		defer idle.Stop()
		w.onData = idle.Reset
	}

	a, err := l.provider.send(ctx, l.conv, &w)
	if err == nil && a.end == unfinished {
		err = errBrokenStream
	}
	if err == nil {
		return a, nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if w.accepted() || ctx.Err() != nil {
		l.spend(answer{tokens: a.tokens}, false)
	}
	return answer{}, err
}

// sort classifies a failed request.
func (l *loop) sort(err error, r *refusal, words string, now, reset time.Time) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		return permanent(words, l.server.addressFix())
	}
	if r.status == http.StatusNotFound && !r.mentions("model") {
		return permanent(words, l.server.addressFix())
	}
	known := agent.Failure{Status: r.status, Words: r.body, Message: words, Reset: reset, Login: l.server.keyFix()}
	switch sorted := known.Sort(now); {
	case sorted != nil:
		return sorted
	case r.status == 0 || r.status == http.StatusConflict:
		return &agent.Error{Class: agent.Transient, Message: words}
	case r.aboutReplyLimit():
		return permanent(words, "Lower hench.maxReplyTokens to what the model allows.")
	case !l.conv.hasReply() && !r.mentions("policy", "filter"):
		// The request held nothing from the model, so the next task's first request would fail in the same way.
		return permanent(words, "Choose a model that the server has and that can call tools, with --model.")
	default:
		return errors.New(words)
	}
}

// backOff returns the pause before a retry.
// It doubles each time, with jitter so that parallel attempts spread out.
func backOff(retries int) time.Duration {
	pause := min(firstPause<<min(retries, 10), longestPause/2)
	return pause - rand.N(pause/4)
}
