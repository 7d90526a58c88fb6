// Package agents makes and checks the agents that the settings name, and plans who works on an item with what access.
package agents

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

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
	"hench/internal/app/project"
	"hench/internal/engine"
	"hench/internal/settings"
)

// Work is what a run's agents work on.
type Work int

// The kinds of Work.
const (
	Tasks    Work = iota // the tasks of the project's backlog
	Goal                 // the steps toward one objective
	Revision             // a comment on work that has landed
)

// Set makes the agents of one run, and checks that they will start.
// It is safe for concurrent use once its fields are set. The caller closes it.
type Set struct {
	Project  *project.Project   // required
	Settings *settings.Settings // required
	Now      func() time.Time   // required
	Work     Work
	Scripted agent.Agent // takes the place of every other agent; may be nil

	mu   sync.Mutex
	made map[identity]agent.Agent

	checking sync.Mutex       // held during a check, so that no agent is asked twice
	checked  map[string]error // by agent, why it will not start
}

type identity struct{ name, provider string }

// get returns an agent by its name and provider. Each is made once, since it may keep a server running.
func (s *Set) get(name, provider string) (agent.Agent, error) {
	if s.Scripted != nil {
		return s.Scripted, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	key := identity{name, provider}
	if made, ok := s.made[key]; ok {
		return made, nil
	}
	made, err := s.newAgent(name, provider)
	if err != nil {
		return nil, err
	}
	if s.made == nil {
		s.made = map[identity]agent.Agent{}
	}
	s.made[key] = made
	return made, nil
}

// Close ends the servers that agents keep, and warns of any that would not end. The set may be used again.
func (s *Set) Close(warn func(string)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, made := range s.made {
		if closer, ok := made.(io.Closer); ok {
			if err := closer.Close(); err != nil {
				warn(err.Error())
			}
		}
	}
	clear(s.made)
}

func (s *Set) newAgent(name, provider string) (agent.Agent, error) {
	set := s.Settings
	opts := agent.Options{Path: set.AgentPaths[name], Args: set.AgentArgs[name], Now: s.Now}
	if repo := s.Project.Repo; repo != nil {
		opts.Checkout = repo.Root
	}
	if set.Origin("hench.maxTurns").Flag { // a maxTurns in a file is meant only for the built-in loop
		opts.MaxTurns = set.MaxTurns
	}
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
func (s *Set) newLoop(name string) (agent.Agent, error) {
	set, vendor := s.Settings, s.Settings.LLM.Vendors[name]
	opts := api.Options{
		Vendor: name, Endpoint: vendor.Endpoint, Key: cmp.Or(vendor.Key, os.Getenv(vendor.KeyEnv)), KeySource: vendor.KeyEnv,
		MaxReplyTokens: set.MaxReplyTokens, MaxRetries: int(set.MaxRetries), PromptCache: set.PromptCache, CacheTTL: set.PromptCacheTTL,
		Tools: s.toolBox, Now: s.Now,
	}
	// There is no fallback to the vendor's usual variable, which may hold the key of another account.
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

// Check finds out whether all the agents that a plan needs will start.
func (s *Set) Check(ctx context.Context, plan engine.Plan) error {
	for _, worker := range plan.Workers {
		if err := s.check(ctx, worker.Agent); err != nil {
			return err
		}
	}
	return s.checkReviewers(ctx, plan)
}

func (s *Set) checkReviewers(ctx context.Context, plan engine.Plan) error {
	for _, worker := range plan.Workers {
		if review := worker.Reviewer; review != nil && !review.Optional {
			if err := s.check(ctx, review.Agent); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Set) checkNamed(name, provider string) error {
	made, err := s.get(name, provider)
	if err != nil {
		return err
	}
	return s.check(context.Background(), made)
}

// check finds out whether an agent will start. That may take a process, so each is asked once in a run.
func (s *Set) check(ctx context.Context, a agent.Agent) error {
	s.checking.Lock()
	defer s.checking.Unlock()
	if err, known := s.checked[a.Name()]; known {
		return err
	}
	if s.checked == nil {
		s.checked = map[string]error{}
	}
	s.checked[a.Name()] = a.Check(ctx)
	return s.checked[a.Name()]
}
