package api

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"hench/internal/agent"
)

// The values of Options.Vendor.
const (
	claude = "claude"
	codex  = "codex"
	google = "google"
	local  = "local"
)

const (
	dialTimeout = 10 * time.Second
	chatPath    = "/chat/completions"
)

// vendor holds a vendor's defaults.
type vendor struct {
	address         string
	addressVariable string
	keyVariables    []string
	window          int64 // tokens of context that its smaller models have
}

func vendors() map[string]vendor {
	return map[string]vendor{
		claude: {"https://api.anthropic.com", "ANTHROPIC_BASE_URL", []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}, 200_000},
		codex:  {"https://api.openai.com/v1", "OPENAI_BASE_URL", []string{"OPENAI_API_KEY"}, 128_000},
		google: {"https://generativelanguage.googleapis.com/v1beta/openai", "", []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}, 200_000},
		local:  {"http://localhost:1234/v1", "OPENAI_BASE_URL", nil, 32_000},
	}
}

// server is where a vendor's requests go, and with which key.
type server struct {
	vendor
	name     string
	url      *url.URL
	chatOnly bool // the endpoint names Chat Completions

	key, keySource string
}

// findServer resolves the server from the options and the environment. Its error is Permanent.
func findServer(o Options) (server, error) {
	v, ok := vendors()[o.Vendor]
	if !ok {
		return server{}, permanent(fmt.Sprintf("the API loop knows no vendor %q", o.Vendor), "Set llm.vendor to claude, codex, google or local.")
	}
	s := server{vendor: v, name: o.Vendor, key: o.Key, keySource: o.KeySource}
	for _, name := range v.keyVariables {
		if s.key == "" {
			s.key = os.Getenv(name)
			s.keySource = name
		}
	}
	if s.key == "" && s.name != local {
		return server{}, permanent("there is no API key for "+s.name, s.keyFix())
	}

	var err error
	s.url, err = url.Parse(cmp.Or(o.Endpoint, os.Getenv(v.addressVariable), v.address))
	if err != nil || (s.url.Scheme != "http" && s.url.Scheme != "https") || s.url.Host == "" {
		// The text is not quoted, since it may be a key in the wrong place.
		return server{}, permanent("the API endpoint for "+s.name+" is not an http:// or https:// address", s.addressFix())
	}
	s.url.Path, s.chatOnly = strings.CutSuffix(strings.TrimRight(s.url.Path, "/"), chatPath)
	switch {
	case s.chatOnly: // the address is complete
	case s.name == claude:
		s.url.Path = strings.TrimSuffix(s.url.Path, "/v1") // the SDK adds it
	case s.url.Path == "" && (o.Endpoint != "" || s.name == local): // OPENAI_BASE_URL means to OpenAI what it means to its SDK
		usual, _ := url.Parse(v.address)
		s.url.Path = usual.Path
	}
	return s, nil
}

func (s server) provider(o Options, model string) provider {
	switch {
	case s.name == claude:
		return newAnthropic(s, o, model)
	case s.speaksResponses():
		return newResponses(s, model)
	default:
		return newChat(s, model)
	}
}

func (s server) speaksResponses() bool { return s.name == codex && !s.chatOnly }

// gatewayHint returns advice to add to the refusal of a first request, if its
// status may mean that a gateway lacks the Responses API.
func (s server) gatewayHint(status int) string {
	unclear := []int{http.StatusBadRequest, http.StatusForbidden, http.StatusUnprocessableEntity, http.StatusInternalServerError}
	if !s.speaksResponses() || s.url.String() == s.address || !slices.Contains(unclear, status) {
		return ""
	}
	return "\nIf this gateway lacks the Responses API, give its address with " + chatPath + " at the end: hench config llm.codex.api_endpoint URL"
}

// checkListening fails if nothing listens at the server's address, so that a
// run does not wait for a server that was never started.
func (s server) checkListening(ctx context.Context) error {
	if proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: s.url}); proxy != nil {
		return nil
	}
	dialer := net.Dialer{Timeout: dialTimeout}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(s.url.Hostname(), cmp.Or(s.url.Port(), s.url.Scheme)))
	if err != nil {
		return cmp.Or(context.Cause(ctx), permanent(fmt.Sprintf("no model server answers at %s: %v", s.url.Host, err),
			"Start the server, or give its address: hench config llm.local.api_endpoint URL"))
	}
	return conn.Close()
}

func (s server) keyFix() string {
	if len(s.keyVariables) == 0 {
		return "Give a valid key: hench config llm." + s.name + ".api_key KEY"
	}
	return "Set " + s.keyVariables[0] + " to a valid key, or give one with: hench config llm." + s.name + ".api_key KEY"
}

func (s server) addressFix() string {
	fix := "Check the setting llm." + s.name + ".api_endpoint"
	if s.addressVariable != "" {
		fix += ", or " + s.addressVariable
	}
	return fix + ". It has the form of " + s.address + "."
}

func permanent(message, fix string) error {
	return &agent.Error{Class: agent.Permanent, Message: message, Fix: fix}
}
