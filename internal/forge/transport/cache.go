package transport

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httputil"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// cache makes a GET conditional on the last reply's ETag. It always asks the
// forge, so it never returns a stale reply.
type cache struct {
	next  http.RoundTripper
	token string
	store store
}

func (c *cache) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet || isLog(req) {
		return c.next.RoundTrip(req)
	}
	key := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", c.token, req.URL, req.Header.Values("Accept"))))
	kept := c.load(key, req)
	if kept != nil {
		req = req.Clone(req.Context())
		req.Header.Set("If-None-Match", kept.Header.Get("ETag"))
	}
	resp, err := c.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if kept != nil && resp.StatusCode == http.StatusNotModified {
		resp.Header.Del("Content-Length")
		maps.Copy(kept.Header, resp.Header)
		return kept, nil
	}
	if resp.StatusCode == http.StatusOK && resp.Header.Get("ETag") != "" && !isFullLastPage(req, resp) {
		c.save(key, resp)
	}
	return resp, nil
}

// isFullLastPage reports whether a page could gain a next one with no change to its body, and so to its ETag.
func isFullLastPage(req *http.Request, resp *http.Response) bool {
	size, err := strconv.ParseInt(req.URL.Query().Get("per_page"), 10, 64)
	return err == nil && !strings.Contains(resp.Header.Get("Link"), `rel="next"`) && gjson.GetBytes(bodyOf(resp), "#").Int() >= size
}

// load returns nil for an entry that is missing or damaged.
func (c *cache) load(key string, req *http.Request) *http.Response {
	resp, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(c.store.get(key))), req)
	if err != nil {
		return nil
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil
	}
	setBody(resp, data)
	return resp
}

func (c *cache) save(key string, resp *http.Response) {
	kept := &http.Response{StatusCode: resp.StatusCode, ProtoMajor: 1, ProtoMinor: 1, Header: resp.Header.Clone()}
	kept.Header.Del("Set-Cookie")
	setBody(kept, bodyOf(resp))
	entry, err := httputil.DumpResponse(kept, true)
	holdsToken := c.token != "" && bytes.Contains(entry, []byte(c.token))
	if err == nil && !holdsToken {
		c.store.put(key, entry)
	}
}
