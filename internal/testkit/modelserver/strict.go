package modelserver

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Rules are what a strict server demands, besides a well-formed request.
type Rules struct {
	Key        string   // empty demands that none is sent
	Models     []string // those that it lists and serves; nil serves any
	MaxContext int      // in bytes of a request's body; 0 is no limit
	MaxReply   int64    // the highest limit on a reply's tokens that a request may set; 0 is any
	ChatOnly   bool     // it is a gateway that lacks the Responses API
}

// checked is a call in a format whose rules the server knows.
type checked interface {
	check(header http.Header, body gjson.Result) error
}

// Faults returns why each malformed request was refused.
func (s *Server) Faults() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.faults)
}

// judge returns a refusal, or the zero Reply.
func (s *Server) judge(c call, req Request) Reply {
	format, ok := c.(checked)
	if s.rules == nil || !ok {
		return Reply{}
	}
	if _, responses := c.(*responsesCall); responses && s.rules.ChatOnly {
		return Fail(http.StatusNotFound, "Not Found")
	}
	if req.Header.Get("X-Api-Key")+strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer ") != s.rules.Key {
		return Unauthorized()
	}
	if err := format.check(req.Header, gjson.Parse(req.Body)); err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.faults = append(s.faults, err.Error())
		return Fail(http.StatusBadRequest, err.Error())
	}
	if s.rules.Models != nil && !slices.Contains(s.rules.Models, req.Model) {
		return UnknownModel(req.Model)
	}
	for _, name := range []string{"max_tokens", "max_completion_tokens", "max_output_tokens"} {
		if limit := gjson.Get(req.Body, name).Int(); s.rules.MaxReply > 0 && limit > s.rules.MaxReply {
			return Fail(http.StatusBadRequest, fmt.Sprintf("%s: %d > %d, the most that the model allows", name, limit, s.rules.MaxReply))
		}
	}
	if s.rules.MaxContext > 0 && len(req.Body) > s.rules.MaxContext {
		return TooLong()
	}
	return Reply{}
}

func (r *Rules) listModels(w http.ResponseWriter, _ *http.Request) {
	var models []string
	for _, id := range r.Models {
		models = append(models, `{"object":"model","id":`+toJSON(id)+`}`)
	}
	sendJSON(w, http.StatusOK, `{"object":"list","data":[%s]}`, strings.Join(models, ","))
}

func demand(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func isName(text string) bool {
	ok, _ := regexp.MatchString(`^[\w-]{1,64}$`, text)
	return ok
}

// checkTools validates the tools' definitions. field names the member that
// holds each schema.
func checkTools(definitions gjson.Result, field string) error {
	var names []string
	for i, t := range definitions.Array() {
		name, schema := t.Get("name").Str, t.Get(field)
		if err := cmp.Or(
			demand(isName(name) && !slices.Contains(names, name), "name: must be unique, and made of letters, digits, _ and -"),
			demand(schema.Get("type").Str == "object", "%s.type: must be object", field),
			checkSchema(schema),
		); err != nil {
			return fmt.Errorf("tools.%d: %w", i, err)
		}
		names = append(names, name)
	}
	return nil
}

func checkSchema(schema gjson.Result) error {
	kind, properties := schema.Get("type").Str, schema.Get("properties").Map()
	if kind == "array" {
		return cmp.Or(demand(schema.Get("items").IsObject(), "an array schema lacks items"), checkSchema(schema.Get("items")))
	}
	err := demand(schema.IsObject() && slices.Contains([]string{"", "object", "string", "integer", "number", "boolean", "null"}, kind),
		"%s is not a valid schema", schema.Raw)
	for _, name := range schema.Get("required").Array() {
		err = cmp.Or(err, demand(properties[name.Str].Exists(), "the required property %s is not defined", name.Raw))
	}
	for _, property := range properties {
		err = cmp.Or(err, checkSchema(property))
	}
	return err
}

// callTracker pairs the tool calls of a conversation with their results.
type callTracker struct{ all, open []string }

func (l *callTracker) call(id string, input gjson.Result) error {
	err := cmp.Or(
		demand(isName(id) && !slices.Contains(l.all, id), "the tool call id %q is malformed or not unique", id),
		demand(input.IsObject() && gjson.Valid(input.Raw), "the input of %s is not an object", id))
	l.all = append(l.all, id)
	l.open = append(l.open, id)
	return err
}

func (l *callTracker) result(id string) error {
	i := slices.Index(l.open, id)
	if i < 0 {
		return fmt.Errorf("the tool result %q answers no call of the message before", id)
	}
	l.open = slices.Delete(l.open, i, i+1)
	return nil
}

func (l *callTracker) settled() error {
	return demand(len(l.open) == 0, "the tool calls %v have no result right after them", l.open)
}

var errEmpty = errors.New("content must not be empty")
