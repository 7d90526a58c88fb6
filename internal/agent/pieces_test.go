package agent

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"hench/internal/secret"
)

const splitKey = "made-up-key-41d8"

// transcribe returns the transcript of an agent that prints the lines.
func transcribe(t *testing.T, lines ...string) string {
	t.Helper()
	var transcript strings.Builder
	a := fake(func(req Request) (Reply, error) {
		for _, line := range lines {
			if err := req.Transcribe([]byte(line + "\n")); err != nil {
				return Reply{}, err
			}
		}
		return Reply{Text: good}, nil
	})
	req := Request{Dir: t.TempDir(), Transcript: &transcript, Secrets: secret.NewRedactor(splitKey), OnEvent: func(Event) {}}
	if _, err := Run(t.Context(), a, req); err != nil {
		t.Fatal(err)
	}
	return transcript.String()
}

func TestASecretInPiecesStaysOutOfTheTranscript(t *testing.T) {
	const (
		gemini    = `{"type":"message","role":"assistant","content":%q}`
		acp       = `{"params":{"update":{"sessionUpdate":"agent_message_chunk","content":{"text":%q}}}}`
		rovoStart = `{"event_kind":"part_start","part":{"part_kind":"text","content":%q}}`
		rovoDelta = `{"event_kind":"part_delta","delta":{"part_delta_kind":"text","content_delta":%q}}`
		pi        = `{"type":"message_update","assistantMessageEvent":{"delta":%q}}`
		claude    = `{"type":"stream_event","event":{"delta":{"text":%q}}}`
		copilot   = `{"type":"assistant.message_delta","data":{"deltaContent":%q}}`
		other     = `{"type":"result"}`
	)
	for name, tc := range map[string]struct {
		first, next string
		isKept      bool
	}{
		"gemini": {gemini, gemini, true}, "acp": {acp, acp, true}, "rovodev": {rovoStart, rovoDelta, true},
		"pi": {pi, pi, false}, "claude": {claude, claude, false}, "copilot": {copilot, copilot, false},
	} {
		t.Run(name, func(t *testing.T) {
			first, next := fmt.Sprintf(tc.first, "It is "+splitKey[:7]), fmt.Sprintf(tc.next, splitKey[7:]+".")
			want := other + "\n"
			if tc.isKept {
				whole := fmt.Sprintf(tc.first, "It is [redacted].") + "\n"
				want = whole + want + whole
			}
			if got := transcribe(t, first, next, other, first, next); got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
		})
	}
}

// Wherever a message is cut, the transcript holds the whole message, redacted.
func FuzzPieces(f *testing.F) {
	f.Add("It is \"", "\".\n", uint8(3))
	f.Fuzz(func(t *testing.T, before, after string, size uint8) {
		message := before + splitKey + after
		if !utf8.ValidString(message) {
			t.Skip()
		}
		var lines []string
		for rest := []rune(message); len(rest) > 0; {
			n := min(len(rest), int(size)+1)
			text, _ := json.Marshal(string(rest[:n]))
			lines = append(lines, `{"type":"message","role":"assistant","content":`+string(text)+`}`)
			rest = rest[n:]
		}
		got := transcribe(t, lines...)
		if want := secret.NewRedactor(splitKey).Replace(message); !json.Valid([]byte(got)) || gjson.Get(got, "content").Str != want {
			t.Errorf("got %s, want the content %q", got, want)
		}
	})
}
