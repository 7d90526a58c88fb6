package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"hench/internal/core"
)

// defaultReplyTokens is within what every current model allows. The Messages API demands a figure.
const defaultReplyTokens = 16384

// anthropicAPI speaks the Messages API.
type anthropicAPI struct {
	service   anthropic.MessageService
	model     string
	maxTokens int64
	cache     anthropic.CacheControlEphemeralParam // zero marks nothing
}

func newAnthropic(s server, o Options, model string) *anthropicAPI {
	options := []option.RequestOption{option.WithAPIKey(o.Key)}
	if o.Key == "" {
		options = anthropic.DefaultClientOptions()
	}
	options = append(options, option.WithBaseURL(s.url.String()), option.WithMaxRetries(0), option.WithoutOpenTelemetry())
	p := &anthropicAPI{
		service: anthropic.NewMessageService(options...), model: model, maxTokens: int64(cmp.Or(o.MaxReplyTokens, defaultReplyTokens)),
	}
	if o.PromptCache {
		p.cache = anthropic.NewCacheControlEphemeralParam()
		if o.CacheTTL == string(anthropic.CacheControlEphemeralTTLTTL1h) {
			p.cache.TTL = anthropic.CacheControlEphemeralTTLTTL1h
		}
	}
	return p
}

func (p *anthropicAPI) send(ctx context.Context, c *conversation, w *wire) (answer, error) {
	stream := p.service.NewStreaming(ctx, p.params(c), option.WithMiddleware(w.intercept))
	defer stream.Close()
	var reply anthropicReply
	for stream.Next() {
		if event := stream.Current(); reply.add(&event) {
			break
		}
	}
	if inStream, ok := errors.AsType[*anthropic.Error](stream.Err()); ok {
		return reply.finish(), &refusal{body: inStream.RawJSON()}
	}
	return reply.finish(), stream.Err()
}

func (p *anthropicAPI) params(c *conversation) anthropic.MessageNewParams {
	params := anthropic.MessageNewParams{
		Model: p.model, MaxTokens: p.maxTokens,
		System: []anthropic.TextBlockParam{{Text: c.system, CacheControl: p.cache}}, // the mark covers the tools too
	}
	for _, spec := range c.tools {
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name: spec.Name, Description: anthropic.String(spec.Description), InputSchema: param.Override[anthropic.ToolInputSchemaParam](spec.Schema),
		}})
	}
	for i, m := range c.messages {
		blocks := anthropicBlocks(m)
		if m.fromModel {
			params.Messages = append(params.Messages, anthropic.NewAssistantMessage(blocks...))
			continue
		}
		// The last mark writes the cache. The one before it reads what the previous request
		// wrote, which the API would not find by itself behind a reply with many calls.
		if i >= len(c.messages)-3 {
			*blocks[len(blocks)-1].GetCacheControl() = p.cache
		}
		params.Messages = append(params.Messages, anthropic.NewUserMessage(blocks...))
	}
	return params
}

func anthropicBlocks(m message) (blocks []anthropic.ContentBlockParamUnion) {
	for _, block := range m.thinking {
		blocks = append(blocks, param.Override[anthropic.ContentBlockParamUnion](block))
	}
	for _, r := range m.results {
		blocks = append(blocks, anthropic.NewToolResultBlock(r.id, r.Text, r.IsError))
	}
	if m.text != "" {
		blocks = append(blocks, anthropic.NewTextBlock(m.text))
	}
	for _, call := range m.calls {
		blocks = append(blocks, anthropic.NewToolUseBlock(call.id, call.input, call.name))
	}
	return blocks
}

// anthropicReply gathers a stream. The SDK's accumulator would pass off a call whose input is broken as one with none.
type anthropicReply struct {
	answer
	blocks []*anthropicBlock
}

type anthropicBlock struct {
	index     int64
	start     anthropic.ContentBlockStartEventContentBlockUnion
	streamed  []byte // its text, thinking or input
	signature string
}

// add reports whether the event is the last.
func (r *anthropicReply) add(event *anthropic.MessageStreamEventUnion) (last bool) {
	switch event.Type {
	case "message_start":
		u := event.Message.Usage
		r.model = event.Message.Model
		r.tokens = core.Tokens{Input: u.InputTokens, Output: u.OutputTokens, CacheWrite: u.CacheCreationInputTokens, CacheRead: u.CacheReadInputTokens}
	case "content_block_start":
		r.blocks = append(r.blocks, &anthropicBlock{index: event.Index, start: event.ContentBlock})
	case "content_block_delta":
		for _, block := range slices.Backward(r.blocks) {
			if d := event.Delta; block.index == event.Index {
				block.streamed = append(block.streamed, d.Text+d.Thinking+d.PartialJSON...)
				block.signature += d.Signature
				break
			}
		}
	case "message_delta":
		// These are totals, and any but the output may be missing.
		u, before := event.Usage, r.tokens
		r.tokens = core.Tokens{
			Input: cmp.Or(u.InputTokens, before.Input), Output: cmp.Or(u.OutputTokens, before.Output),
			CacheWrite: cmp.Or(u.CacheCreationInputTokens, before.CacheWrite), CacheRead: cmp.Or(u.CacheReadInputTokens, before.CacheRead),
		}
		r.end = cmp.Or(endingOf(string(event.Delta.StopReason)), r.end)
	case "message_stop":
		r.end = cmp.Or(r.end, whole)
		return true
	}
	return false
}

func (r *anthropicReply) finish() answer {
	for _, block := range r.blocks {
		switch start, streamed := block.start, string(block.streamed); start.Type {
		case "text":
			r.text += start.Text + streamed
		case "tool_use":
			r.calls = append(r.calls, toolCall{id: start.ID, name: start.Name, input: []byte(cmp.Or(streamed, start.JSON.Input.Raw()))})
		case "redacted_thinking":
			r.thinking = append(r.thinking, json.RawMessage(start.RawJSON()))
		case "thinking":
			// One that was cut off has no signature, and would be refused.
			if signature := start.Signature + block.signature; signature != "" {
				thought, _ := json.Marshal(anthropic.ThinkingBlockParam{Thinking: start.Thinking + streamed, Signature: signature})
				r.thinking = append(r.thinking, thought)
			}
		}
	}
	return r.answer
}
