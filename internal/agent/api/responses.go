package api

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/responses"

	"hench/internal/core"
)

// responsesAPI speaks OpenAI's Responses API, the only one in which
// OpenAI's current models take tools together with reasoning.
// The server stores nothing: each request carries the whole conversation.
type responsesAPI struct {
	service   responses.ResponseService
	model     string
	noInclude bool     // the model does not reason, and refused to be asked for its reasoning
	chat      provider // for a gateway that lacks this API
}

func newResponses(s server, model string) *responsesAPI {
	return &responsesAPI{service: responses.NewResponseService(openAIOptions(s)...), model: model, chat: newChat(s, model)}
}

func (p *responsesAPI) send(ctx context.Context, c *conversation, w *wire) (answer, error) {
	if c.chatOnly {
		return p.chat.send(ctx, c, w)
	}
	a, err := p.stream(ctx, c, w)
	r, _ := errors.AsType[*refusal](err)
	if r != nil && r.field("error.param").Str == "include" && !p.noInclude {
		p.noInclude = true
		return p.send(ctx, c, w)
	}
	// Some servers answer an unknown path with status 200 and a web page.
	gotPage := err == nil && a.end == unfinished && !w.isStream
	if !c.hasReply() && (gotPage || (r != nil && r.unknownPath())) {
		a, err = p.chat.send(ctx, c, w)
		c.chatOnly = w.accepted()
	}
	return a, err
}

func (p *responsesAPI) stream(ctx context.Context, c *conversation, w *wire) (answer, error) {
	stream := p.service.NewStreaming(ctx, p.params(c), option.WithMiddleware(w.intercept))
	defer stream.Close()
	var items []responses.ResponseOutputItemUnion
	for stream.Next() {
		switch event := stream.Current(); event.Type {
		case "response.output_item.done":
			items = append(items, event.Item)
		case "response.completed":
			return responsesAnswer(&event.Response, items, whole), nil
		case "response.incomplete":
			end := cutOff
			if event.Response.IncompleteDetails.Reason == "content_filter" {
				end = refused
			}
			return responsesAnswer(&event.Response, items, end), nil
		case "response.failed":
			return responsesAnswer(&event.Response, nil, unfinished), responsesRefusal(event.Response.Error.RawJSON())
		case "error":
			return answer{}, responsesRefusal(event.RawJSON())
		}
	}
	if inStream, ok := errors.AsType[*ssestream.StreamError](stream.Err()); ok {
		return answer{}, responsesRefusal(string(inStream.Event.Data))
	}
	return answer{}, stream.Err()
}

func (p *responsesAPI) params(c *conversation) responses.ResponseNewParams {
	params := responses.ResponseNewParams{
		Model: p.model, Instructions: openai.String(c.system), MaxOutputTokens: openai.Int(c.room.reply), Store: openai.Bool(false),
	}
	if !p.noInclude {
		params.Include = []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent}
	}
	for _, spec := range c.tools {
		// Strict validation would have the model fill every optional parameter.
		function := responses.FunctionToolParam{Name: spec.Name, Description: openai.String(spec.Description), Strict: openai.Bool(false)}
		// The schema is passed as raw JSON, since a map would sort its properties, and a model fills them in order.
		function.SetExtraFields(map[string]any{"parameters": spec.Schema})
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: &function})
	}
	for _, m := range c.messages {
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, responsesInput(m)...)
	}
	return params
}

func responsesInput(m message) (input []responses.ResponseInputItemUnionParam) {
	for _, r := range m.results {
		output := responses.ResponseInputItemParamOfFunctionCallOutput(r.Text)
		output.OfFunctionCallOutput.CallID = openai.String(r.id)
		input = append(input, output)
	}
	if !m.fromModel && m.text != "" {
		input = append(input, responses.ResponseInputItemParamOfMessage(m.text, responses.EasyInputMessageRoleUser))
	}

	// An item's id ties it to the reasoning that led to it, so ids are sent only while that reasoning is.
	withIDs, calls := slices.ContainsFunc(m.items, isReasoning), m.calls
	for _, item := range m.items {
		var next responses.ResponseInputItemUnionParam
		switch {
		case isReasoning(item):
			next.OfReasoning = new(item.AsReasoning().ToParam())
		case item.Type == "function_call":
			next = responses.ResponseInputItemParamOfFunctionCall(string(calls[0].input), calls[0].id, calls[0].name)
			if withIDs && item.ID != "" {
				next.OfFunctionCall.ID = openai.String(item.ID)
			}
			calls = calls[1:]
		case withIDs:
			next.OfOutputMessage = new(item.AsMessage().ToParam())
		default:
			next = responses.ResponseInputItemParamOfMessage(itemText(item), responses.EasyInputMessageRoleAssistant)
			next.OfMessage.Phase = responses.EasyInputMessagePhase(item.Phase)
		}
		input = append(input, next)
	}
	return input
}

// responsesAnswer reads a response that has ended, and the items that were streamed for it.
func responsesAnswer(response *responses.Response, items []responses.ResponseOutputItemUnion, end ending) answer {
	read, written := response.Usage.InputTokensDetails.CachedTokens, response.Usage.InputTokensDetails.CacheWriteTokens
	a := answer{end: end, model: response.Model, tokens: core.Tokens{
		Input: max(0, response.Usage.InputTokens-read-written), Output: response.Usage.OutputTokens, CacheRead: read, CacheWrite: written,
	}}
	if len(items) < len(response.Output) {
		items = response.Output
	}
	var texts []string
	for _, item := range items {
		switch text := itemText(item); {
		case item.Type == "function_call":
			a.calls = append(a.calls, toolCall{id: item.CallID, name: item.Name, input: []byte(item.Arguments.OfString)})
		case item.Type == "message" && text != "":
			texts = append(texts, text)
		case isReasoning(item) && item.EncryptedContent+text != "": // with only an id, the server would look for it in its store
		default:
			continue
		}
		a.items = append(a.items, item)
	}
	a.text = strings.Join(texts, "\n")
	a.items = trimEnd(a.items, isReasoning)
	return a
}

func isReasoning(item responses.ResponseOutputItemUnion) bool { return item.Type == "reasoning" }

func itemText(item responses.ResponseOutputItemUnion) string {
	var text strings.Builder
	for _, part := range item.Content {
		text.WriteString(part.Text + part.Refusal)
	}
	return text.String()
}

// responsesRefusal converts an error inside a stream.
// An error that blames the prompt gets status 400, since a retry would fail in the same way.
func responsesRefusal(body string) *refusal {
	r := &refusal{body: body}
	if code := r.field("code").Str + r.field("error.code").Str; code == "invalid_prompt" || strings.Contains(code, "policy") {
		r.status = http.StatusBadRequest
	}
	return r
}
