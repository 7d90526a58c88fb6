package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestWebhook(t *testing.T) {
	t.Parallel()
	const path = "/" + keyStart + "of-the-webhook"
	type post struct {
		header http.Header
		body   gjson.Result
	}
	posts := make(chan post, 8)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- post{r.Header, gjson.ParseBytes(body)}
		switch r.URL.RawQuery {
		case "hang":
			<-r.Context().Done()
		case "moved":
			http.Redirect(w, r, path, http.StatusFound)
		}
	}))
	t.Cleanup(server.Close)
	repo := newAPIRepo(t, server.URL)
	repo.run("hench", "init")
	// The agent prints the settings, which hold the address.
	runWith := func(query, title, work string) string {
		repo.writeFile(".n-dx.local.json", fmt.Sprintf(`{"hench":{"notify":{"webhook":"%s%s?%s"}}}`, server.URL, path, query))
		repo.run("hench", "task", "add", title)
		return repo.run("sh", "-c", `hench run --loop --gate true --agent "exec:cat .n-dx.local.json; echo; $0" 2>&1`, work)
	}

	runWith("ok", "Add soup", `echo '{"success":false,"summary":"asked","question":"Ask <!channel> & co?"}'`)
	question, end := <-posts, <-posts
	if text := question.body.Get("text").Str; !strings.HasSuffix(text, "Ask &lt;!channel&gt; &amp; co?") || question.body.Get("mrkdwn").Raw != "false" {
		t.Errorf("Slack would get %s", question.body)
	}
	if !strings.HasSuffix(question.body.Get("message").Str, "Ask <!channel> & co?") || question.header.Get("X-Message") != "{{.message}}" {
		t.Errorf("ntfy would get %s under %v", question.body, question.header)
	}
	if end.body.Get("event").Str != "ended" || end.header.Get("Content-Type") != "application/json" {
		t.Errorf("the end is told as %s under %v", end.body, end.header)
	}

	for _, c := range []struct{ query, warning string }{{"moved", "it answered HTTP 302"}, {"hang", "it did not answer in time"}, {"gone", "dial tcp its host"}} {
		if c.query == "gone" {
			server.Close()
		}
		output := runWith(c.query, "Be "+c.query, "touch "+c.query)
		if !strings.Contains(output, "hench.notify.webhook failed: "+c.warning) || strings.Contains(output, path) {
			t.Errorf("with a webhook that is %q, hench printed:\n%s", c.query, output)
		}
		repo.want("Be "+c.query, "git", "log", "-1", "--format=%s")
	}
	repo.want("********", "hench", "config", "hench.notify.webhook")
	repo.run("sh", "-c", "! grep -r "+path+" .git/hench")
}
