package fakegithub

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"hench/internal/testkit/forgetest"
)

// refusal is an error with the status that GitHub gives it.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

var (
	errNoRoute   = errors.New("the fake has no such operation")
	errNotFound  = refusal{http.StatusNotFound, "Not Found"}
	errForbidden = refusal{http.StatusForbidden, "Resource not accessible by this token"}
	errBadToken  = refusal{http.StatusUnauthorized, "Bad credentials"}
)

func invalid(format string, args ...any) error {
	return refusal{http.StatusUnprocessableEntity, fmt.Sprintf(format, args...)}
}

// call is a REST request that fits its operation.
type call struct {
	*http.Request
	as     forgetest.Person
	header http.Header // of the reply
	input  struct{ Title, Body, Head, Base, State *string }
}

// mismatch fails the test, and answers with a status that no client retries.
func (s *Site) mismatch(w http.ResponseWriter, req *http.Request, err error) {
	s.t.Errorf("%s %s does not fit GitHub's schema: %v", req.Method, req.URL, err)
	w.WriteHeader(http.StatusBadRequest)
}

func (s *Site) serveREST(w http.ResponseWriter, req *http.Request, route route) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return // The client has gone.
	}
	if err := checkRequest(s.schemas.rest, route, req, body); err != nil {
		s.mismatch(w, req, fmt.Errorf("the request: %w", err))
		return
	}
	c := &call{Request: req, as: caller(req), header: w.Header()}
	_ = json.Unmarshal(body, &c.input) // The body has been checked, and may be empty.

	defer s.lock()()
	status := route.status
	var reply any
	if err = s.admit(c); err == nil {
		reply, err = route.answer(s, c)
	}
	if refused, ok := errors.AsType[refusal](err); ok {
		status = refused.status
		reply = object{"message": refused.message}
	} else if err != nil {
		s.t.Errorf("answer %s %s: %v", req.Method, req.URL, err)
		status = http.StatusInternalServerError
		reply = object{}
	}
	data, _ := json.Marshal(reply) // The reply is plain data.
	if req.Method == http.MethodGet && status == http.StatusOK {
		// As on GitHub, an ETag holds for one token, and says nothing of the Link header.
		etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(append([]byte(c.as), data...)))
		w.Header().Set("ETag", etag)
		if req.Header.Get("If-None-Match") == etag {
			w.Header().Del("Link")
			s.setHeaders(w, c.as, "core", s.spent.REST)
			w.WriteHeader(http.StatusNotModified)
			return
		}
	}
	if data, err = checkReply(s.schemas.rest, route, status, data); err != nil {
		s.mismatch(w, req, fmt.Errorf("the reply: %w", err))
		return
	}
	s.spent.REST++
	s.setHeaders(w, c.as, "core", s.spent.REST)
	w.WriteHeader(status)
	_, _ = w.Write(data) // The client may have gone.
}

// admit refuses a call that its token may not make.
func (s *Site) admit(c *call) error {
	path := strings.TrimPrefix(c.URL.Path, "/api/v3")
	switch {
	case c.as == "" && (path != "/meta" || c.Header.Get("Authorization") != ""):
		return errBadToken
	case c.PathValue("repo") != "" && !isThisRepo(c.PathValue("owner"), c.PathValue("repo")):
		return errNotFound
	case slices.ContainsFunc(s.settings.Denied, func(part string) bool { return strings.Contains(path, part) }),
		s.settings.FineGrained && s.settings.Private && strings.Contains(path, "/check-runs"):
		return errForbidden
	}
	return nil
}

func isThisRepo(owner, name any) bool {
	return strings.EqualFold(fmt.Sprint(owner, "/", name), fullName)
}

// setHeaders reports a rate limit, which the site counts against but does not
// enforce.
func (s *Site) setHeaders(w http.ResponseWriter, as forgetest.Person, resource string, used int) {
	limit := 5000
	if as == Workflow {
		limit = 1000
	} else if !s.settings.FineGrained {
		w.Header().Set("X-OAuth-Scopes", cmp.Or(s.settings.Scopes, "repo"))
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.Header().Set("X-GitHub-Enterprise-Version", "3.19.0")
	w.Header().Set("X-RateLimit-Resource", resource)
	w.Header().Set("X-RateLimit-Limit", strconv.Itoa(limit))
	w.Header().Set("X-RateLimit-Used", strconv.Itoa(used%limit))
	w.Header().Set("X-RateLimit-Remaining", strconv.Itoa(limit-used%limit))
	w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10))
}

// page returns the part of a list that a call asks for, and links to the next.
func page[T any](c *call, items []T, render func(T) object) []object {
	query := c.URL.Query()
	number, _ := strconv.Atoi(cmp.Or(query.Get("page"), "1"))
	size, _ := strconv.Atoi(cmp.Or(query.Get("per_page"), "30"))
	size = min(size, 100)
	start, end := min((number-1)*size, len(items)), min(number*size, len(items))
	if end < len(items) {
		query.Set("page", strconv.Itoa(number+1))
		c.header.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.EscapedPath(), query.Encode()))
	}
	return each(items[start:end], render)
}

func (s *Site) serveGraphQL(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return // The client has gone.
	}
	var request struct {
		Query     string
		Variables object
	}
	var op *operation
	if err = json.Unmarshal(body, &request); err == nil {
		op, err = parseOperation(s.schemas.graph, request.Query, request.Variables)
	}
	if err != nil {
		s.mismatch(w, req, fmt.Errorf("the request: %w\n%s", err, request.Query))
		return
	}

	defer s.lock()()
	as := caller(req)
	s.spent.GraphQL += op.points
	s.setHeaders(w, as, "graphql", s.spent.GraphQL)
	var reply object
	switch {
	case as == "":
		w.WriteHeader(errBadToken.status)
		reply = object{"message": errBadToken.message}
	case s.settings.LimitedQueries > 0:
		s.settings.LimitedQueries--
		w.Header().Set("Retry-After", "1")
		reply = object{"errors": []graphError{{Type: "RATE_LIMITED", Message: "API rate limit exceeded"}}}
	case slices.ContainsFunc(s.settings.Lacks, func(field string) bool { return strings.Contains(request.Query, field) }):
		reply = object{"errors": []object{{"message": "Field doesn't exist on type", "extensions": object{"code": "undefinedField"}}}}
	default:
		if reply, err = op.run(s.graphRoot(as)); err != nil {
			s.mismatch(w, req, fmt.Errorf("the reply: %w", err))
			return
		}
	}
	_ = json.NewEncoder(w).Encode(reply) // The client may have gone.
}
