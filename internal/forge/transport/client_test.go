package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"hench/internal/forge"
)

const (
	testToken = "the-secret-token"
	testSite  = "https://forge.example"
)

// network stands in for the real one, so no test opens a socket.
type network func(*http.Request) (*http.Response, error)

func (n network) RoundTrip(req *http.Request) (*http.Response, error) { return n(req) }

// reply takes its headers as names and values in turn.
func reply(status int, text string, headers ...string) *http.Response {
	recorder := httptest.NewRecorder()
	for header := range slices.Chunk(headers, 2) {
		recorder.Header().Set(header[0], header[1])
	}
	recorder.WriteHeader(status)
	_, _ = recorder.WriteString(text)
	return recorder.Result()
}

func clientOf(opts forge.Options, n network) *http.Client {
	if opts.Site == nil {
		opts.Site, _ = url.Parse(testSite)
	}
	opts.Token = cmp.Or(opts.Token, testToken)
	return newClient(opts, n)
}

// call reads the body before it asks for the error, as an SDK does.
func call(ctx context.Context, client *http.Client, method, target string) (string, http.Header, error) {
	var payload io.Reader
	if method != http.MethodGet {
		payload = strings.NewReader("payload")
	}
	req, _ := http.NewRequestWithContext(ctx, method, target, payload)
	resp, err := client.Do(req)
	if err != nil {
		return "", nil, Error(resp, err)
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return string(text), resp.Header, Error(resp, err)
}

func TestWaitsAsALimitAsks(t *testing.T) {
	// The forge's clock is years ahead of the bubble's.
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	date, reset := now.Format(http.TimeFormat), strconv.FormatInt(now.Add(10*time.Minute).Unix(), 10)
	usedUp := []string{"Date", date, "X-Ratelimit-Remaining", "0", "X-Ratelimit-Reset", reset}
	for name, c := range map[string]struct {
		refusal *http.Response
		want    time.Duration
	}{
		"seconds":   {reply(403, "", "Retry-After", "30"), 30 * time.Second},
		"date":      {reply(429, "", "Date", date, "Retry-After", now.Add(2*time.Minute).Format(http.TimeFormat)), 2 * time.Minute},
		"past":      {reply(429, "", "Retry-After", "-5"), time.Second},
		"reset":     {reply(403, "", usedUp...), 10*time.Minute + time.Second},
		"secondary": {reply(403, `{"message":"You have exceeded a secondary rate limit."}`, "X-Ratelimit-Remaining", "9", "X-Ratelimit-Reset", reset), time.Minute},
		"unstated":  {reply(429, "slow down"), time.Minute},
		"graphql":   {reply(200, `{"errors":[{"type":"RATE_LIMITED"}]}`, usedUp...), 10*time.Minute + time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				var told []time.Duration
				var payloads []string
				client := clientOf(forge.Options{OnWait: func(until time.Time) { told = append(told, until.Sub(start)) }}, func(req *http.Request) (*http.Response, error) {
					payload, _ := io.ReadAll(req.Body)
					if payloads = append(payloads, string(payload)); len(payloads) == 1 {
						return c.refusal, nil
					}
					return reply(201, "made"), nil
				})
				text, _, err := call(t.Context(), client, "POST", testSite)
				if text != "made" || err != nil || !slices.Equal(payloads, []string{"payload", "payload"}) {
					t.Errorf("got %q, %v, after sending %q", text, err, payloads)
				}
				if time.Since(start) != c.want || !slices.Equal(told, []time.Duration{c.want}) {
					t.Errorf("waited %v and told of %v, want %v", time.Since(start), told, c.want)
				}
			})
		})
	}
}

func TestGivesUpOnALimitThatDoesNotEnd(t *testing.T) {
	for retryAfter, want := range map[string]time.Duration{"": (1 + 2 + 4 + 8 + 16) * time.Minute, "86400": 0} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			client := clientOf(forge.Options{}, func(*http.Request) (*http.Response, error) {
				return reply(403, `{"message":"API rate limit exceeded"}`, "Retry-After", retryAfter), nil
			})
			_, _, err := call(t.Context(), client, "GET", testSite)
			if !errors.Is(err, forge.ErrUnavailable) || errors.Is(err, forge.ErrDenied) || time.Since(start) != want {
				t.Errorf("got %v after %v, want an outage after %v", err, time.Since(start), want)
			}
		})
	}
}

func TestALimitHoldsBackOtherCallsUntilTheirContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		requests := 0
		client := clientOf(forge.Options{}, func(*http.Request) (*http.Response, error) {
			requests++
			return reply(429, "", "Retry-After", "600"), nil
		})
		for range 2 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			_, _, err := call(ctx, client, "GET", testSite)
			cancel()
			if !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, forge.ErrUnavailable) || requests != 1 {
				t.Errorf("got %v after %d requests, want the context's error after one", err, requests)
			}
		}
	})
}

func TestOnlyReadsAreTriedAgainAfterAFault(t *testing.T) {
	faults := map[string]network{
		"502":        func(*http.Request) (*http.Response, error) { return reply(502, "<html>"), nil },
		"no network": func(*http.Request) (*http.Response, error) { return nil, errors.New("connection reset") },
		"never heard": func(req *http.Request) (*http.Response, error) {
			<-req.Context().Done()
			return nil, req.Context().Err()
		},
		"cut short": func(*http.Request) (*http.Response, error) {
			resp := reply(200, "")
			resp.Body = io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))
			return resp, nil
		},
	}
	for name, fault := range faults {
		for _, c := range []struct {
			method       string
			asRead       bool
			faults, want int
		}{
			{"GET", false, 2, 3}, {"GET", false, 9, 4}, {"POST", true, 1, 2},
			{"POST", false, 1, 1}, {"PATCH", false, 1, 1}, {"PUT", false, 1, 1}, {"DELETE", false, 1, 1},
		} {
			synctest.Test(t, func(t *testing.T) {
				requests := 0
				client := clientOf(forge.Options{}, func(req *http.Request) (*http.Response, error) {
					if requests++; requests <= c.faults {
						return fault(req)
					}
					return reply(200, "fine"), nil
				})
				ctx := t.Context()
				if c.asRead {
					ctx = AsRead(ctx)
				}
				var want error
				if c.want <= c.faults {
					want = forge.ErrUnavailable
				}
				_, _, err := call(ctx, client, c.method, testSite)
				if requests != c.want || !errors.Is(err, want) || errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("%s, %+v: got %v after %d requests", name, c, err, requests)
				}
			})
		}
	}
}

func TestAWriteThatMayHaveBeenMadeDoesNotWaitForALimit(t *testing.T) {
	for _, resp := range []*http.Response{
		reply(503, "", "Retry-After", "1"),
		reply(200, `{"data":{"a":1},"errors":[{"type":"RATE_LIMITED"}]}`),
		reply(201, "", "X-Ratelimit-Remaining", "0"),
	} {
		synctest.Test(t, func(t *testing.T) {
			requests := 0
			_, _, _ = call(t.Context(), clientOf(forge.Options{}, func(*http.Request) (*http.Response, error) { requests++; return resp, nil }), "POST", testSite)
			if requests != 1 {
				t.Errorf("a write that was answered %d was made %d times", resp.StatusCode, requests)
			}
		})
	}
}

func TestTokenGoesOnlyToTheForge(t *testing.T) {
	for _, c := range []struct {
		site, redirect string
		want           bool
	}{
		{testSite, testSite + "/moved", true},
		{testSite, "https://logs.example/moved", false},
		{testSite, "https://api.forge.example/moved", false},
		{testSite, "https://forge.example:8443/moved", false},
		{testSite, "http://forge.example/moved", false},
		{"https://github.com", "https://api.github.com/moved", true},
		{"https://github.com", "https://pipelines.github.com/moved", false},
		{"https://acme.ghe.com", "https://api.acme.ghe.com/moved", true},
		{"https://acme.ghe.com", "https://api.other.ghe.com/moved", false},
	} {
		site, _ := url.Parse(c.site)
		client := clientOf(forge.Options{Site: site}, func(req *http.Request) (*http.Response, error) {
			if req.URL.Path != "/moved" {
				return reply(302, "", "Location", c.redirect), nil
			}
			return reply(200, req.Header.Get("Authorization")), nil
		})
		if got, _, err := call(t.Context(), client, "GET", c.site); err != nil || (got == "Bearer "+testToken) != c.want {
			t.Errorf("%+v: the target got %q: %v", c, got, err)
		}
	}
}

func TestARedirectDoesNotTurnAWriteIntoARead(t *testing.T) {
	for status, wantError := range map[int]bool{301: true, 307: false} {
		client := clientOf(forge.Options{}, func(req *http.Request) (*http.Response, error) {
			if req.URL.Path != "/moved" {
				return reply(status, "", "Location", "/moved"), nil
			}
			return reply(200, req.Method), nil
		})
		if method, _, err := call(t.Context(), client, "POST", testSite); (err != nil) != wantError || method == "GET" {
			t.Errorf("after %d: got %q, %v", status, method, err)
		}
	}
}

func TestRepliesAreBounded(t *testing.T) {
	huge := strings.Repeat("x", maxReply) + "the end"
	client := clientOf(forge.Options{}, func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: 200, Body: io.NopCloser(strings.NewReader(huge))}, nil
	})
	if _, _, err := call(t.Context(), client, "GET", testSite); !errors.Is(err, errTooLarge) {
		t.Errorf("got %v, want %v", err, errTooLarge)
	}
	if log, _, err := call(AsLog(t.Context()), client, "GET", testSite); err != nil || log != huge[len(huge)-forge.MaxLog:] {
		t.Errorf("got %d bytes that are not the end of the log: %v", len(log), err)
	}
}

func TestError(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
		kind       error
	}{
		{404, `{"message":"Not Found"}`, "not found: Not Found (HTTP 404)", forge.ErrNotFound},
		{401, `{"message":"Bad\u001b\ncredentials"}`, "not allowed: Bad credentials (HTTP 401)", forge.ErrDenied},
		{403, `{"message":"no","errors":["no","scope"]}`, "not allowed: no: scope (HTTP 403)", forge.ErrDenied},
		{500, `<html>`, "the forge is unavailable: Internal Server Error (HTTP 500)", forge.ErrUnavailable},
		{422, `{"message":"Invalid","errors":[{"message":"It exists"},{"field":"base","code":"missing"}]}`, "Invalid: It exists: base missing (HTTP 422)", nil},
		{409, `{"message":"` + strings.Repeat("é", 999) + `"}`, strings.Repeat("é", maxMessage) + " (HTTP 409)", nil},
	} {
		client := clientOf(forge.Options{}, func(*http.Request) (*http.Response, error) { return reply(c.status, c.body), nil })
		_, _, err := call(t.Context(), client, "POST", testSite)
		if err == nil || err.Error() != c.want || !errors.Is(errors.Unwrap(err), c.kind) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
	if err := Error(reply(200, "<html>"), errors.New("invalid character")); !errors.Is(err, forge.ErrUnavailable) {
		t.Errorf("a reply that cannot be read gave %v", err)
	}
	client := clientOf(forge.Options{}, func(*http.Request) (*http.Response, error) { return nil, io.EOF })
	if _, _, err := call(t.Context(), client, "POST", testSite+"?signature=abc"); strings.Contains(err.Error(), "abc") {
		t.Errorf("the error holds the URL: %v", err)
	}
}

// resource is a network with one text, whose ETag is its length.
type resource struct {
	text     string
	link     string
	statuses []int
}

func (r *resource) serve(req *http.Request) (*http.Response, error) {
	tag, count := fmt.Sprintf(`W/"%d"`, len(r.text)), strconv.Itoa(len(r.statuses))
	resp := reply(200, r.text, "ETag", tag, "Link", r.link, "X-Count", count, "Set-Cookie", "session=cookie-value")
	if req.Header.Get("If-None-Match") == tag {
		resp = reply(304, "", "X-Count", count)
	}
	r.statuses = append(r.statuses, resp.StatusCode)
	return resp, nil
}

func (r *resource) wantGet(t *testing.T, client *http.Client, status int) {
	t.Helper()
	text, header, err := call(t.Context(), client, "GET", testSite+"/list?per_page=2")
	last := len(r.statuses) - 1
	if err != nil || text != r.text || header.Get("Link") != r.link || header.Get("X-Count") != strconv.Itoa(last) || r.statuses[last] != status {
		t.Errorf("got %q with %v by status %d, want %q by %d: %v", text, header, r.statuses[last], r.text, status, err)
	}
}

func TestGetsAreConditional(t *testing.T) {
	for _, dir := range []string{"", t.TempDir()} {
		r := &resource{text: "[1]"}
		client := clientOf(forge.Options{CacheDir: dir}, r.serve)
		r.wantGet(t, client, 200)
		r.wantGet(t, client, 304)

		r.text = "[1,2]"
		r.wantGet(t, client, 200)
		r.link = `<https://forge.example/list?page=2>; rel="next"`
		r.wantGet(t, client, 200)
		r.wantGet(t, client, 304)
	}
}

func TestCacheOnDisk(t *testing.T) {
	dir := t.TempDir()
	r := &resource{text: "[1]"}
	run := func(token string) *http.Client { return clientOf(forge.Options{CacheDir: dir, Token: token}, r.serve) }
	r.wantGet(t, run(testToken), 200)
	r.wantGet(t, run(testToken), 304)
	r.wantGet(t, run("another-token"), 200)
	r.text = `["` + testToken + `"]`
	r.wantGet(t, run(testToken), 200)

	files, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	if len(files) != 2 {
		t.Fatalf("the cache holds %q, want a file for each token", files)
	}
	for _, file := range files {
		data, _ := os.ReadFile(file)
		if text := file + string(data); strings.Contains(text, "-token") || strings.Contains(text, "cookie-value") {
			t.Errorf("a secret is stored: %s", text)
		}
		if info, _ := os.Stat(file); runtime.GOOS != "windows" && info.Mode() != fs.FileMode(0o600) {
			t.Errorf("an entry has mode %v", info.Mode())
		}
		if err := os.WriteFile(file, data[:len(data)-1], 0o600); err != nil {
			t.Fatal(err)
		}
	}
	r.text = "[1]"
	r.wantGet(t, run(testToken), 200)

	unwritable := clientOf(forge.Options{CacheDir: files[0]}, r.serve)
	r.wantGet(t, unwritable, 200)
}

func TestStoresAreBounded(t *testing.T) {
	for _, dir := range []string{"", t.TempDir()} {
		s := newStore(dir, 100)
		var writers sync.WaitGroup
		for key := range 30 {
			writers.Go(func() { s.put(strconv.Itoa(key), make([]byte, 10)) })
		}
		writers.Wait()
		size := 0
		for key := range 30 {
			size += len(s.get(strconv.Itoa(key)))
		}
		if size < 50 || size > 100 {
			t.Errorf("%T holds %d bytes, want 50 to 100", s, size)
		}
	}
}
