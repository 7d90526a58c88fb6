package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"

	"hench/internal/agent"
	"hench/internal/agent/acp"
	"hench/internal/agent/api"
	"hench/internal/agent/claude"
	"hench/internal/agent/codex"
	"hench/internal/agent/copilot"
	"hench/internal/agent/cursor"
	"hench/internal/agent/execagent"
	"hench/internal/agent/gemini"
	"hench/internal/agent/opencode"
	"hench/internal/agent/pi"
	"hench/internal/agent/rovodev"
	"hench/internal/engine"
	"hench/internal/settings"
)

// agentFor returns an agent by its name and provider. Each is made once, since it may keep a server running.
func (s *session) agentFor(name, provider string) (agent.Agent, error) {
	if s.scripted != nil {
		return s.scripted, nil
	}
	key := provider + " " + name
	if made, ok := s.agents[key]; ok {
		return made, nil
	}
	made, err := s.newAgent(name, provider)
	if err == nil {
		s.agents[key] = made
	}
	return made, err
}

func (s *session) closeAgents() {
	for key, made := range s.agents {
		if closer, ok := made.(io.Closer); ok {
			if err := closer.Close(); err != nil {
				s.warn(err.Error())
			}
		}
		delete(s.agents, key)
	}
}

func (s *session) newAgent(name, provider string) (agent.Agent, error) {
	set := s.settings
	opts := agent.Options{Path: set.AgentPaths[name], Args: set.AgentArgs[name], Now: s.clock.Now}
	if vendor := settings.VendorOf(name); vendor != "" {
		opts.Path = cmp.Or(opts.Path, set.LLM.Vendors[vendor].Program)
	}
	if provider == "api" {
		return s.newLoop(settings.VendorOf(name))
	}
	switch kind, target, _ := strings.Cut(name, ":"); kind {
	case "claude":
		return claude.New(opts), nil
	case "opencode":
		return opencode.New(opts), nil
	case "rovodev":
		return rovodev.New(opts), nil
	case "acp":
		return acp.New(target, set.ACPCommands, opts), nil
	case "codex":
		return codex.New(opts), nil
	case "copilot":
		return copilot.New(opts), nil
	case "cursor":
		return cursor.New(opts), nil
	case "gemini":
		return gemini.New(opts), nil
	case "pi":
		return pi.New(opts), nil
	case "exec":
		return execagent.New(target, opts), nil
	default:
		return nil, fmt.Errorf("%s has no program that hench can drive", settings.AgentName(name))
	}
}

// newLoop returns the built-in loop over a vendor's API.
func (s *session) newLoop(name string) (agent.Agent, error) {
	set, vendor := s.settings, s.settings.LLM.Vendors[name]
	opts := api.Options{
		Vendor: name, Endpoint: vendor.Endpoint, Key: cmp.Or(vendor.Key, os.Getenv(vendor.KeyEnv)), KeySource: vendor.KeyEnv,
		MaxReplyTokens: set.MaxReplyTokens, MaxRetries: int(set.MaxRetries), PromptCache: set.PromptCache, CacheTTL: set.PromptCacheTTL,
		Tools: s.toolBox, Now: s.clock.Now,
	}
	// The usual variable may hold the key of another account.
	if vendor.KeyEnv != "" && opts.Key == "" {
		return nil, fmt.Errorf("the settings name %s as the variable with the API key, and it is empty\nSet it, or change apiKeyEnv.", vendor.KeyEnv)
	}
	if vendor.Key != "" {
		opts.KeySource = "llm." + name + ".api_key"
	}
	chosen := func(key string) bool { return set.Origin(key) != settings.Origin{} }
	if name == settings.Local && opts.Endpoint == "" && (chosen("llm.local.host") || chosen("llm.local.port")) {
		opts.Endpoint = "http://" + net.JoinHostPort(set.LLM.LocalHost, strconv.Itoa(set.LLM.LocalPort)) + "/v1"
	}
	return api.New(opts), nil
}

// checkAgents finds out whether all the agents that a plan needs will start.
func (s *session) checkAgents(ctx context.Context, plan engine.Plan) error {
	for _, worker := range plan.Workers {
		if err := s.check(ctx, worker.Agent); err != nil {
			return err
		}
	}
	return s.checkReviewers(ctx, plan)
}

func (s *session) checkReviewers(ctx context.Context, plan engine.Plan) error {
	for _, worker := range plan.Workers {
		if review := worker.Reviewer; review != nil && !review.Optional {
			if err := s.check(ctx, review.Agent); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *session) checkNamed(name, provider string) error {
	made, err := s.agentFor(name, provider)
	if err != nil {
		return err
	}
	return s.check(context.Background(), made)
}

// check finds out whether an agent will start. That may take a process, so each is asked once in a run.
func (s *session) check(ctx context.Context, a agent.Agent) error {
	err, known := s.checked[a.Name()]
	if !known {
		err = a.Check(ctx)
		s.checked[a.Name()] = err
	}
	return err
}
