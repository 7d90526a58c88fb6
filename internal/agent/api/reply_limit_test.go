package api_test

import (
	"testing"

	"github.com/tidwall/gjson"

	"hench/internal/testkit/modelserver"
)

func TestReplyLimitFitsTheModel(t *testing.T) {
	eachFormat(t, func(t *testing.T, vendor string) {
		for most, want := range map[int64]int64{128_000: 64_000, 32_768: 32_000, 8192: 8000} {
			r := strictWith(t, vendor, modelserver.Rules{Key: key, MaxReply: most}, inOrder(done()))
			r.options.MaxReplyTokens = 64_000
			r.succeeds()
			if got := gjson.Get(r.lastRequest().Body, "[max_tokens,max_output_tokens].0").Int(); got != want {
				t.Errorf("a model that allows %d was asked for %d", most, got)
			}
		}

		r := strictWith(t, vendor, modelserver.Rules{Key: key, MaxReply: 8192}, inOrder(reply{Text: "So", End: modelserver.CutOff}))
		r.options.MaxReplyTokens = 64_000
		r.fails("8000 tokens\nThe server refused a higher limit")
	})
}

func TestReplyLimitOfAChatServer(t *testing.T) {
	for _, words := range []string{
		"This model's maximum context length is 40960 tokens. However, you requested 66000 tokens.",
		"The maximum tokens you requested exceeds the model limit of 32768",
		"max_completion_tokens is too large: 64000",
	} {
		r, bodies := raw(t, "codex", status(400, words), stream(chatResult()...))
		r.options.Endpoint += "/v1/chat/completions"
		r.options.MaxReplyTokens = 64_000
		r.succeeds()
		wantFields(t, bodies()[1], map[string]string{"max_completion_tokens": "32000"})
	}
}
