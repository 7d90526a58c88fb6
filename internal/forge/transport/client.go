// Package transport is the HTTP client through which every adapter reaches its forge.
package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"hench/internal/forge"
)

const (
	// timeout is for one try of a request, up to the end of its reply.
	timeout      = time.Minute
	maxReply     = 32 << 20
	maxRedirects = 10
	// A read is tried again after firstRetry, and then after twice as long each time.
	maxRetries = 3
	firstRetry = 250 * time.Millisecond
)

var errTooLarge = fmt.Errorf("the forge's reply is larger than %d MiB", maxReply>>20)

// Client returns an HTTP client that waits for rate limits, retries reads,
// never repeats a write, and makes each GET conditional. It adds the token to
// requests for the forge's own hosts, and to no others. A reply's body is read
// into memory before it is returned.
func Client(opts forge.Options) *http.Client { return newClient(opts, http.DefaultTransport) }

func newClient(opts forge.Options, network http.RoundTripper) *http.Client {
	retrying := &retrier{network: network, pause: pause{onWait: opts.OnWait}}
	caching := &cache{next: retrying, token: opts.Token, store: newStore(opts.CacheDir, maxCache)}
	return &http.Client{Transport: authorizer{next: caching, site: opts.Site, token: opts.Token}, CheckRedirect: checkRedirect}
}

type (
	readKey struct{}
	tailKey struct{}
)

// AsRead marks the requests made with a context as changing nothing, so that a POST such as a GraphQL query may be tried again.
func AsRead(ctx context.Context) context.Context { return context.WithValue(ctx, readKey{}, true) }

// AsLog marks the requests made with a context as downloads of logs. Their
// replies are cut to the last [forge.MaxLog] bytes, and are not cached.
func AsLog(ctx context.Context) context.Context { return context.WithValue(ctx, tailKey{}, true) }

func isRead(req *http.Request) bool {
	return req.Method == http.MethodGet || req.Method == http.MethodHead || req.Context().Value(readKey{}) != nil
}

func isLog(req *http.Request) bool { return req.Context().Value(tailKey{}) != nil }

// HostedByGitHub reports whether GitHub itself runs the site at a host. The API of such a site is at "api." and that host.
func HostedByGitHub(host string) bool {
	host = strings.ToLower(host)
	return host == "github.com" || strings.HasSuffix(host, ".ghe.com")
}

func checkRedirect(req *http.Request, via []*http.Request) error {
	// A 301 turns a write into a GET, whose success would pass for that of the write.
	if req.Method != via[0].Method || len(via) >= maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// authorizer decides for each request, and so for each step of a redirect, whether it carries the token.
type authorizer struct {
	next  http.RoundTripper
	site  *url.URL
	token string
}

func (a authorizer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("User-Agent", "hench")
	req.Header.Del("Authorization")
	if a.token != "" && a.isOwn(req.URL) {
		req.Header.Set("Authorization", "Bearer "+a.token)
	}
	return a.next.RoundTrip(req)
}

func (a authorizer) isOwn(target *url.URL) bool {
	isAPI := HostedByGitHub(a.site.Host) && strings.EqualFold(target.Host, "api."+a.site.Host)
	return target.Scheme == a.site.Scheme && (isAPI || strings.EqualFold(target.Host, a.site.Host))
}

// retrier repeats a request where that is safe: after a rate limit has refused
// it, or if it is a read that met a fault.
type retrier struct {
	network http.RoundTripper
	pause   pause
}

func (r *retrier) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	payload, err := readPayload(req)
	if err != nil {
		return nil, err
	}
	var retries, refusals int
	for {
		if err := r.pause.wait(ctx); err != nil {
			return nil, err
		}
		resp, err := r.try(req, payload)
		if err != nil && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err == nil {
			if delay, limited := limitDelay(resp, refusals); limited {
				if refusals++; refusals > maxRefusals || delay > maxDelay {
					return nil, fmt.Errorf("%w: its rate limit still holds: %s", forge.ErrUnavailable, message(resp))
				}
				r.pause.extend(delay)
				continue
			}
		}
		faulty := errors.Is(err, forge.ErrUnavailable) || err == nil && resp.StatusCode >= http.StatusInternalServerError
		if !faulty || !isRead(req) || retries == maxRetries {
			return resp, err
		}
		if err := sleep(ctx, firstRetry<<retries); err != nil {
			return nil, err
		}
		retries++
	}
}

func readPayload(req *http.Request) ([]byte, error) {
	if req.Body == nil {
		return nil, nil
	}
	defer req.Body.Close()
	return io.ReadAll(req.Body)
}

// try makes a request once, and reads all of its reply.
func (r *retrier) try(req *http.Request, payload []byte) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(req.Context(), timeout)
	defer cancel()
	sent := req.WithContext(ctx)
	if sent.Body = nil; len(payload) > 0 {
		sent.Body = io.NopCloser(bytes.NewReader(payload))
	}
	// The cause is kept only as text, so that this deadline is not taken for the caller's.
	unavailable := func(err error) error {
		if ctx.Err() != nil {
			return fmt.Errorf("%w: no reply from %s within %v", forge.ErrUnavailable, req.URL.Host, timeout)
		}
		return fmt.Errorf("%w: %s", forge.ErrUnavailable, err.Error())
	}
	resp, err := r.network.RoundTrip(sent)
	if err != nil {
		return nil, unavailable(err)
	}
	defer resp.Body.Close()

	var data []byte
	if isLog(req) {
		data, err = readTail(resp.Body, forge.MaxLog)
	} else {
		data, err = io.ReadAll(io.LimitReader(resp.Body, maxReply+1))
	}
	switch {
	case err != nil:
		return nil, unavailable(err)
	case len(data) > maxReply:
		return nil, errTooLarge
	}
	whole := *resp
	whole.Request = req
	setBody(&whole, data)
	return &whole, nil
}

func sleep(ctx context.Context, delay time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(delay):
		return nil
	}
}
