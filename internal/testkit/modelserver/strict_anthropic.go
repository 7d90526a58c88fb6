package modelserver

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

const maxCacheMarks = 4

func (a *anthropicCall) check(header http.Header, body gjson.Result) error {
	marks := body.Get(`[tools.#.cache_control,system.#.cache_control,messages.#.content.#.cache_control]|@flatten:{"deep":true}`).Array()
	messages := body.Get("messages").Array()
	err := cmp.Or(
		demand(header.Get("Anthropic-Version") != "", "anthropic-version: header is required"),
		demand(a.Model != "", "model: Field required"),
		demand(body.Get("max_tokens").Int() > 0, "max_tokens: Field required"),
		demand(len(marks) <= maxCacheMarks, "A maximum of %d blocks with cache_control may be provided. Found %d.", maxCacheMarks, len(marks)),
		demand(len(messages)%2 == 1, "messages: must start and end with the user"),
		checkTools(body.Get("tools"), "input_schema"))
	for _, mark := range marks {
		ttl := cmp.Or(mark.Get("ttl").Str, "5m")
		err = cmp.Or(err, demand(mark.Get("type").Str == "ephemeral" && (ttl == "5m" || ttl == "1h"), "cache_control: %s is not valid", mark.Raw))
	}
	_, unsigned := readSignatures(body)
	err = cmp.Or(err, unsigned)
	var calls callTracker
	for i, m := range messages {
		if fault := checkAnthropicMessage(m, []string{user, assistant}[i%2], &calls); fault != nil {
			err = cmp.Or(err, fmt.Errorf("messages.%d: %w", i, fault))
		}
	}
	return err
}

func checkAnthropicMessage(m gjson.Result, role string, calls *callTracker) error {
	err := demand(m.Get("role").Str == role, "roles must alternate between user and assistant")
	blocks := m.Get("content").Array()
	if len(blocks) == 0 {
		return errEmpty
	}
	err = cmp.Or(err, demand(!isThinking(blocks[len(blocks)-1]), "the final block of a message cannot be thinking"))
	for _, block := range blocks {
		switch kind := block.Get("type").Str; {
		case kind == "tool_use" && role == assistant:
			err = cmp.Or(err, calls.call(block.Get("id").Str, block.Get("input")))
		case kind == "tool_result" && role == user:
			err = cmp.Or(err, calls.result(block.Get("tool_use_id").Str))
			if block.Get(`content.#(text=="")`).Exists() {
				err = cmp.Or(err, errEmpty)
			}
		case kind == "text" || block.Type == gjson.String:
			if strings.TrimSpace(block.Str+block.Get("text").Str) == "" {
				err = cmp.Or(err, errEmpty)
			}
			if role == user {
				err = cmp.Or(err, calls.settled())
			}
		default:
			signed := block.Get("signature").Str != "" || kind == "redacted_thinking"
			err = cmp.Or(err, demand(role == assistant && signed, "a block of type %q cannot be here", kind))
		}
	}
	if role == user {
		err = cmp.Or(err, calls.settled())
	}
	return err
}
