package agent

import (
	"strings"

	"github.com/tidwall/gjson"

	"hench/internal/core"
)

// First returns the value at the first of the paths that exists.
func First(object gjson.Result, paths ...string) gjson.Result {
	for _, path := range paths {
		if value := object.Get(path); value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}

// MainArgument returns the part of a tool's input that is worth showing, or "" if it has none of the usual fields.
func MainArgument(input gjson.Result) string {
	for _, field := range []string{"command", "filePath", "file_path", "pattern", "path", "url", "query", "dir_path", "description"} {
		if value := input.Get(field).Str; value != "" {
			return value
		}
	}
	return ""
}

// TextOf returns the text of a message's content, which is a string or a list of blocks.
func TextOf(content gjson.Result) string {
	var text strings.Builder
	for _, block := range content.Array() { // a string is a list of itself
		if block.IsObject() {
			block = block.Get("text")
		}
		text.WriteString(block.Str)
	}
	return text.String()
}

// TokensOf reads usage in any of the usual spellings, and reports whether there was any.
func TokensOf(usage gjson.Result) (core.Tokens, bool) {
	count := func(paths ...string) int64 { return max(0, First(usage, paths...).Int()) }
	tokens := core.Tokens{
		Input:  count("inputTokens", "input_tokens", "input"),
		Output: count("outputTokens", "output_tokens", "output"),
		CacheRead: count("cacheReadTokens", "cache_read_tokens", "cache_read_input_tokens",
			"cached_input_tokens", "cacheRead", "cached"),
		CacheWrite: count("cacheWriteTokens", "cache_write_tokens", "cache_write_input_tokens", "cacheWrite",
			"cacheCreationTokens", "cache_creation_tokens", "cache_creation_input_tokens"),
	}
	return tokens, tokens != core.Tokens{}
}

// CacheApart subtracts the cached tokens from an input count that includes them.
func CacheApart(tokens core.Tokens) core.Tokens {
	tokens.Input = max(0, tokens.Input-tokens.CacheRead-tokens.CacheWrite)
	return tokens
}

// Growth returns what a running count has added since before, and whether any of its figures shrank instead.
func Growth(before, now core.Tokens) (added core.Tokens, shrank bool) {
	added = core.Tokens{
		Input: now.Input - before.Input, Output: now.Output - before.Output,
		CacheWrite: now.CacheWrite - before.CacheWrite, CacheRead: now.CacheRead - before.CacheRead,
		CacheWriteHour: now.CacheWriteHour - before.CacheWriteHour,
	}
	return added, min(added.Input, added.Output, added.CacheWrite, added.CacheRead) < 0
}
