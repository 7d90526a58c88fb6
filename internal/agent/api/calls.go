package api

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"hench/internal/tools"
)

const maxParallelCalls = 8

// runTools runs the calls and appends their results.
// A call that is not run gets a result too, so that the conversation can be resumed.
func (l *loop) runTools(ctx context.Context, calls []toolCall, withheld bool) {
	results := make([]result, len(calls))
	for start := 0; start < len(calls); {
		end := start + batchSize(calls[start:], l.readOnly)
		var batch errgroup.Group
		batch.SetLimit(maxParallelCalls)
		for i := start; i < end; i++ {
			call := calls[i]
			results[i].id = call.id
			switch {
			case withheld || ctx.Err() != nil:
				results[i].Output = failed("The work was interrupted, and this call was not run.")
			case call.flaw != "":
				results[i].Output = failed(call.flaw)
			default:
				l.report.calling(call)
				batch.Go(func() error {
					results[i].Output = l.box.Call(ctx, call.name, call.input)
					return nil
				})
			}
		}
		_ = batch.Wait()

		for i := start; i < end; i++ {
			if strings.TrimSpace(results[i].Text) == "" {
				results[i].Text = "(no output)" // providers refuse an empty text
			}
			results[i].Text += l.repeats.warning(calls[i])
			l.report.result(calls[i], results[i].Output)
		}
		start = end
	}
	l.conv.messages = append(l.conv.messages, message{results: results})
}

// batchSize returns how many of the first calls may run at once: all the leading read-only calls, or else one.
func batchSize(calls []toolCall, readOnly func(toolCall) bool) int {
	size := 0
	for size < len(calls) && readOnly(calls[size]) {
		size++
	}
	return max(1, size)
}

func (l *loop) readOnly(call toolCall) bool {
	return slices.ContainsFunc(l.conv.tools, func(spec tools.Spec) bool { return spec.Name == call.name && spec.ReadOnly })
}

func failed(text string) tools.Output { return tools.Output{Text: "[ERROR] " + text, IsError: true} }
