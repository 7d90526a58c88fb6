package transport

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

const (
	// maxRefusals bounds how often one request waits for a limit.
	maxRefusals = 5
	// maxDelay bounds one wait. GitHub's limits are by the hour.
	maxDelay = 65 * time.Minute
	// unstatedDelay is the first wait for a limit that names no time. It doubles with each refusal.
	unstatedDelay = time.Minute
)

// limitDelay reports whether a rate limit refused a request, and how long the
// forge asks the client to wait. A refused request has had no effect.
func limitDelay(resp *http.Response, refusals int) (delay time.Duration, limited bool) {
	retryAfter := resp.Header.Get("Retry-After")
	usedUp := resp.Header.Get("X-Ratelimit-Remaining") == "0"
	switch resp.StatusCode {
	case http.StatusTooManyRequests:
		limited = true
	case http.StatusForbidden:
		limited = retryAfter != "" || usedUp || strings.Contains(strings.ToLower(message(resp)), "rate limit")
	case http.StatusServiceUnavailable:
		limited = retryAfter != "" && isRead(resp.Request)
	case http.StatusOK:
		limited = resp.Request.Method == http.MethodPost && isGraphQLRefusal(bodyOf(resp))
	}
	if !limited {
		return 0, false
	}

	// The forge's times are by its own clock.
	now, err := http.ParseTime(resp.Header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	delay = unstatedDelay << refusals
	if seconds, err := strconv.ParseInt(retryAfter, 10, 32); err == nil {
		delay = time.Duration(seconds) * time.Second
	} else if until, err := http.ParseTime(retryAfter); err == nil {
		delay = until.Sub(now)
	} else if reset, err := strconv.ParseInt(resp.Header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && usedUp {
		delay = time.Unix(reset+1, 0).Sub(now) // The header is rounded down.
	}
	return max(delay, time.Second), true
}

// isGraphQLRefusal reports whether a reply of 200 has no data, and a limit as its error.
func isGraphQLRefusal(reply []byte) bool {
	return gjson.GetBytes(reply, `errors.#(type%"RATE_LIMIT*")`).Exists() && gjson.GetBytes(reply, "data").Type == gjson.Null
}

// pause holds back all of a client's requests once a limit has refused one, since a forge may ban a client that goes on.
type pause struct {
	onWait func(until time.Time) // may be nil

	mu    sync.Mutex
	until time.Time
}

func (p *pause) extend(delay time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if until := time.Now().Add(delay); until.After(p.until) {
		p.until = until
	}
}

func (p *pause) wait(ctx context.Context) error {
	for {
		p.mu.Lock()
		until := p.until
		p.mu.Unlock()
		if !time.Now().Before(until) {
			return nil
		}
		if p.onWait != nil {
			p.onWait(until)
		}
		if err := sleep(ctx, time.Until(until)); err != nil {
			return err
		}
	}
}
