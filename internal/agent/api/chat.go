package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/shared"
)

// chatAPI speaks Chat Completions, to Gemini, local servers and gateways.
type chatAPI struct {
	options   []option.RequestOption
	model     string
	findModel bool

	// These flags describe the server's dialect.
	// They are guessed from the vendor, and corrected after the server's errors.
	oldLimitName, limitRenamed, noUsageOption bool
}

func newChat(s server, model string) *chatAPI {
	return &chatAPI{options: openAIOptions(s), model: model, findModel: model == "" && s.name == local, oldLimitName: s.name != codex}
}

func openAIOptions(s server) (options []option.RequestOption) {
	if s.name == codex {
		// The default options hold OpenAI's key and the account's ids, which no other vendor may see.
		options = openai.DefaultClientOptions()
	}
	options = append(options, option.WithBaseURL(s.url.String()), option.WithMaxRetries(0))
	if s.key != "" {
		options = append(options, option.WithAPIKey(s.key))
	}
	return options
}

func (p *chatAPI) send(ctx context.Context, c *conversation, w *wire) (answer, error) {
	if p.findModel {
		p.model = p.onlyModel(ctx)
		p.findModel = false
	}
	for {
		a, err := p.stream(ctx, c, w)
		if r, ok := errors.AsType[*refusal](err); !ok || !p.adapt(r, c.room.reply) {
			return a, err
		}
	}
}

// onlyModel returns the model that the server lists, if it lists just one that can chat.
func (p *chatAPI) onlyModel(ctx context.Context) string {
	service := openai.NewModelService(p.options...)
	page, err := service.List(ctx)
	if err != nil || page == nil {
		return ""
	}
	models := slices.DeleteFunc(page.Data, func(m openai.Model) bool { return strings.Contains(m.ID, "embed") })
	if len(models) != 1 {
		return ""
	}
	return models[0].ID
}

// adapt changes the dialect if r objects to a parameter that can be renamed or left out, and reports whether it did.
func (p *chatAPI) adapt(r *refusal, limit int64) bool {
	overLimit := r.tooLong() || r.mentions(strconv.FormatInt(limit, 10))
	switch {
	case r.status != http.StatusBadRequest && r.status != http.StatusUnprocessableEntity:
		return false
	case r.mentions("max_completion_tokens") && !overLimit && !p.limitRenamed:
		p.oldLimitName = !p.oldLimitName
		p.limitRenamed = true
	case r.mentions("stream_options") && !p.noUsageOption:
		p.noUsageOption = true
	default:
		return false
	}
	return true
}

func (p *chatAPI) stream(ctx context.Context, c *conversation, w *wire) (answer, error) {
	service := openai.NewChatCompletionService(p.options...)
	stream := service.NewStreaming(ctx, p.params(c), option.WithMiddleware(w.intercept))
	defer stream.Close()
	var reply chatReply
	for stream.Next() {
		reply.add(stream.Current().RawJSON())
	}
	if w.sawDone() {
		reply.end = cmp.Or(reply.end, whole)
	}
	if inStream, ok := errors.AsType[*ssestream.StreamError](stream.Err()); ok {
		return reply.finish(), &refusal{body: string(inStream.Event.Data)}
	}
	return reply.finish(), stream.Err()
}

func (p *chatAPI) params(c *conversation) openai.ChatCompletionNewParams {
	params := openai.ChatCompletionNewParams{
		Model: p.model, Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(c.system)},
	}
	if !p.noUsageOption {
		params.StreamOptions.IncludeUsage = openai.Bool(true)
	}
	if p.oldLimitName {
		params.MaxTokens = openai.Int(c.room.reply)
	} else {
		params.MaxCompletionTokens = openai.Int(c.room.reply)
	}
	for _, spec := range c.tools {
		function := shared.FunctionDefinitionParam{Name: spec.Name, Description: openai.String(spec.Description)}
		// The schema is passed as raw JSON, since a map would sort its properties, and a model fills them in order.
		function.SetExtraFields(map[string]any{"parameters": spec.Schema})
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(function))
	}
	for _, m := range c.messages {
		for _, r := range m.results {
			params.Messages = append(params.Messages, openai.ToolMessage(r.Text, r.id))
		}
		if m.fromModel {
			params.Messages = append(params.Messages, chatAssistant(m))
		} else if m.text != "" {
			params.Messages = append(params.Messages, openai.UserMessage(m.text))
		}
	}
	return params
}

func chatAssistant(m message) openai.ChatCompletionMessageParamUnion {
	var assistant openai.ChatCompletionAssistantMessageParam
	if m.text != "" {
		assistant.Content.OfString = openai.String(m.text)
	}
	if m.reasoning != "" {
		assistant.SetExtraFields(map[string]any{"reasoning_content": m.reasoning})
	}
	for _, call := range m.calls {
		function := openai.ChatCompletionMessageFunctionToolCallParam{ID: call.id}
		function.Function.Name = call.name
		function.Function.Arguments = string(call.input)
		if call.extra != nil {
			function.SetExtraFields(map[string]any{"extra_content": call.extra})
		}
		assistant.ToolCalls = append(assistant.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: &function})
	}
	return openai.ChatCompletionMessageParamUnion{OfAssistant: &assistant}
}
