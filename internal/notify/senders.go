package notify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"hench/internal/proc"
)

// body is the news as JSON, with the fields that Slack reads.
func (n News) body() *bytes.Reader {
	// Slack takes these three for markup, such as <!channel>, even with mrkdwn off.
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	body, _ := json.Marshal(struct { // The value holds only strings.
		News
		Text   string `json:"text"`   // Title and Message together, escaped for Slack
		Markup bool   `json:"mrkdwn"` // always false, so that Slack shows an agent's words as plain text
	}{News: n, Text: escape(n.Title + "\n" + n.Message)})
	return bytes.NewReader(append(body, '\n'))
}

// Command returns a sender that runs a shell command, with the news in its environment and as JSON on standard input.
// Unless writable is nil, the command may write only there.
func Command(line, dir string, writable []string) Sender {
	return func(ctx context.Context, n News) error {
		keeper, err := proc.StartKeeper(proc.KeeperOptions{Writable: writable})
		if err != nil {
			return err
		}
		err = keeper.Run(ctx, proc.Command{Args: proc.Shell(line), Dir: dir, Stdin: n.body(), Env: []string{
			"HENCH_EVENT=" + string(n.Kind), "HENCH_TITLE=" + n.Title, "HENCH_MESSAGE=" + n.Message,
		}})
		return errors.Join(err, keeper.Close())
	}
}

// Webhook returns a sender that posts to an address. The address is a secret,
// so no error includes it.
func Webhook(address string) (Sender, error) {
	target, err := url.Parse(address)
	if err != nil || (target.Scheme != "http" && target.Scheme != "https") || target.Hostname() == "" {
		return nil, errors.New("it is not an http:// or https:// address")
	}
	// A redirect would turn the post into a GET, which succeeds and delivers nothing.
	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return func(ctx context.Context, news News) error {
		req, _ := http.NewRequestWithContext(ctx, http.MethodPost, address, news.body()) // The address has been parsed.
		req.Header = http.Header{
			"Content-Type": {"application/json"},
			// With these headers, ntfy 2.10 or later shows the title and the
			// message instead of the JSON.
			"X-Template": {"yes"}, "X-Title": {"{{.title}}"}, "X-Message": {"{{.message}}"},
		}
		response, err := client.Do(req)
		if err != nil {
			cause := cmp.Or(context.Cause(ctx), errors.Unwrap(err)) // The outer error quotes the address.
			return errors.New(strings.ReplaceAll(cause.Error(), target.Hostname(), "its host"))
		}
		defer response.Body.Close()
		if response.StatusCode >= http.StatusMultipleChoices {
			return fmt.Errorf("it answered HTTP %d", response.StatusCode)
		}
		return nil
	}, nil
}
