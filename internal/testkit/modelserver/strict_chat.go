package modelserver

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

func (o *chatCall) check(_ http.Header, body gjson.Result) error {
	messages, definitions := body.Get("messages").Array(), body.Get("tools")
	err := cmp.Or(
		demand(o.Model != "", "you must provide a model parameter"),
		demand(len(messages) > 0, "messages: must not be empty"),
		demand(!body.Get("max_tokens").Exists() || !body.Get("max_completion_tokens").Exists(), "only one limit on tokens may be set"),
		demand(!definitions.Exists() || len(o.Tools) > 0, "tools: must not be empty"),
		demand(len(definitions.Get(`#(type=="function")#`).Array()) == len(o.Tools), "tools: type must be function"),
		demand(len(o.Tools) == 0 || !reasonsByDefault(o.Model) || body.Get("reasoning_effort").Str == "none",
			"%s takes function tools only in /v1/responses", o.Model),
		checkTools(definitions.Get("#.function"), "parameters"))
	var calls callTracker
	for i, m := range messages {
		if fault := checkChatMessage(m, i, &calls); fault != nil {
			err = cmp.Or(err, fmt.Errorf("messages.%d: %w", i, fault))
		}
	}
	return cmp.Or(err, calls.settled())
}

func reasonsByDefault(model string) bool {
	return strings.HasPrefix(model, "gpt-5.6") || strings.HasPrefix(model, "gpt-6")
}

func checkChatMessage(m gjson.Result, index int, calls *callTracker) error {
	role, toolCalls := m.Get("role").Str, m.Get("tool_calls")
	if m.Get("content").String() == "" && len(toolCalls.Array()) == 0 {
		return errEmpty
	}
	if role == tool {
		return calls.result(m.Get("tool_call_id").Str)
	}
	err := cmp.Or(
		calls.settled(),
		demand(role == user || (role == assistant && index > 0) || (role == system && index == 0), "the role %q cannot be here", role),
		demand(toolCalls.Raw != "[]", "tool_calls: must not be empty"))
	for _, call := range toolCalls.Array() {
		err = cmp.Or(err,
			demand(call.Get("type").Str == "function" && isName(call.Get("function.name").Str), "a tool call lacks its type or name"),
			calls.call(call.Get("id").Str, gjson.Parse(call.Get("function.arguments").Str)))
	}
	return err
}
