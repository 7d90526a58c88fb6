package modelserver

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// check validates a request by the rules for an account that stores no
// responses.
func (o *responsesCall) check(_ http.Header, body gjson.Result) error {
	items, definitions := body.Get("input").Array(), body.Get("tools")
	err := cmp.Or(
		demand(o.Model != "", "you must provide a model parameter"),
		demand(len(items) > 0, "input: must not be empty"),
		demand(body.Get("store").Type == gjson.False && !body.Get("previous_response_id").Exists(), "this account stores no responses"),
		// Strict validation, the default, would have the model fill every optional parameter.
		demand(len(definitions.Get(`#(strict==false)#`).Array()) == len(o.Tools), "tools: strict must be false"),
		checkTools(definitions, "parameters"))
	var calls callTracker
	for i, item := range items {
		if fault := cmp.Or(checkItem(item, &calls), checkReasoning(items, i)); fault != nil {
			err = cmp.Or(err, fmt.Errorf("input.%d: %w", i, fault))
		}
	}
	return cmp.Or(err, calls.settled())
}

func checkItem(item gjson.Result, calls *callTracker) error {
	switch kind := item.Get("type").Str; kind {
	case "function_call":
		return cmp.Or(
			demand(isName(item.Get("name").Str), "a call lacks its name"),
			calls.call(item.Get("call_id").Str, gjson.Parse(item.Get("arguments").Str)))
	case "function_call_output":
		return cmp.Or(demand(item.Get("output").Exists(), "output: is required"), calls.result(item.Get("call_id").Str))
	case "reasoning":
		return cmp.Or(
			demand(item.Get("summary").IsArray(), "summary: is required"),
			demand(item.Get("encrypted_content").Str == encrypted(item.Get("id").Str), "encrypted_content: is missing or incomplete"))
	case "message", "":
		if item.Get("content").String() == "" {
			return errEmpty
		}
		if item.Get("role").Str == assistant {
			return nil
		}
		return calls.settled()
	default:
		return fmt.Errorf("an item of type %q cannot be here", kind)
	}
}

// checkReasoning demands that a reasoning item and the item that it led to are
// sent back together.
func checkReasoning(items []gjson.Result, i int) error {
	id := items[i].Get("id").Str
	if ledTo, ok := strings.CutPrefix(id, reasoningPrefix); ok {
		return demand(i+1 < len(items) && items[i+1].Get("id").Str == ledTo, "the reasoning %q lacks the item that follows it", id)
	}
	if strings.HasSuffix(id, reasonedSuffix) {
		return demand(i > 0 && items[i-1].Get("id").Str == reasoningPrefix+id, "the item %q lacks its reasoning", id)
	}
	return nil
}
