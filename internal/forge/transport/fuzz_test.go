package transport

import (
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"
)

func FuzzRefusal(f *testing.F) {
	f.Add("60", "", `{"message":"API rate limit\n\u001b[2J","errors":[{"field":"base","code":"invalid"}]}`)
	f.Add("", "-1", "<html>")
	f.Fuzz(func(t *testing.T, retryAfter, reset, body string) {
		resp := &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{
			"Retry-After": {retryAfter}, "X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {reset},
		}}
		setBody(resp, []byte(body))
		if delay, limited := limitDelay(resp, 0); !limited || delay < time.Second {
			t.Errorf("limited is %v, for %v", limited, delay)
		}
		text := message(resp)
		isPrintable := !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
		if text == "" || !isPrintable || utf8.RuneCountInString(text) > maxMessage {
			t.Errorf("the message is %q", text)
		}
	})
}
