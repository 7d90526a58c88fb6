package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"hench/internal/agent"
	"hench/internal/engine"
	"hench/internal/settings"
	"hench/internal/ui"
)

// resolve follows the chain of settings for one of the agents, and one task's saved block, which may be empty.
// It skips a saved choice of an agent that will not start, since one task's choice must not strand the others.
func (s *session) resolve(agent int, block []byte) settings.Resolved {
	var skipped []settings.Notice
	saved, err := settings.ParseRunBlock(block)
	if err != nil {
		skipped = append(skipped, settings.Notice{Code: "saved-settings-ignored", Message: "its saved settings are ignored: " + err.Error()})
	}
	for {
		resolved := s.settings.Resolve(settings.Query{Agent: agent, Saved: saved, OwnModel: s.isGoal})
		notice := s.dropUnavailable(saved, resolved)
		if notice == nil {
			resolved.Warnings = append(resolved.Warnings, skipped...)
			return resolved
		}
		skipped = append(skipped, *notice)
	}
}

// dropUnavailable takes out of a block, or eases, the first of its choices that has led to an agent that will not start, if any has.
func (s *session) dropUnavailable(saved *settings.RunBlock, r settings.Resolved) *settings.Notice {
	if r.Provider.Saved() {
		if err := s.checkNamed(r.Vendor.Value, r.Provider.Value); err != nil {
			saved.Provider = ""
			return &settings.Notice{Code: "saved-provider-unavailable", Message: "its saved provider is ignored: " + err.Error()}
		}
	}
	if !r.Review.Value || !r.ReviewVendor.Saved() && !r.ReviewMode.Saved() {
		return nil
	}
	err := s.checkNamed(r.ReviewVendor.Value, "cli")
	var outcome string
	switch {
	case err == nil:
		return nil
	case r.ReviewVendor.Saved():
		outcome, saved.ReviewVendor = "reviewVendor is ignored", ""
	case saved.ReviewMode == "pair" && s.settings.Review.Mode != "pair": // the project's own pair review is never eased
		outcome, saved.ReviewMode = "pair review becomes a self review", "self"
	case saved.ReviewMode != "":
		outcome, saved.ReviewMode = "reviewMode is ignored", ""
	default:
		outcome, saved.Review = "review is ignored", nil
	}
	return &settings.Notice{Code: "saved-review-unavailable", Message: "its saved " + outcome + ": " + err.Error()}
}

// planItem is the engine's way to the settings of the item that it has selected.
func (s *session) planItem(selection *engine.Selection) (engine.Plan, error) {
	plan, warnings, err := s.plan(selection.Saved)
	for _, warning := range warnings {
		if strings.HasPrefix(warning.Code, "saved-") {
			s.warning(fmt.Sprintf("task %q (%s): %s", ui.Clip(selection.Item.Title, 72), selection.Item.ID, warning.Message))
		}
	}
	// An earlier task may have gone without the project's review, and so without this check.
	return plan, cmp.Or(err, s.checkReviewers(context.Background(), plan))
}

// plan says how to work on an item with the given saved block. The warnings are those about the first agent.
func (s *session) plan(block []byte) (plan engine.Plan, warnings []settings.Notice, err error) {
	for i := range s.settings.AgentChain() {
		resolved := s.resolve(i, block)
		worker, err := s.author(resolved, s.access(resolved))
		if err != nil {
			return engine.Plan{}, nil, err
		}
		if worker.Reviewer, err = s.reviewer(resolved); err != nil {
			return engine.Plan{}, nil, err
		}
		plan.Workers = append(plan.Workers, worker)
		if i == 0 {
			warnings = resolved.Warnings
			plan.SkipGate, plan.MaxTurns, plan.TokenBudget = resolved.SkipTestGate.Value, int(resolved.MaxTurns.Value), resolved.TokenBudget.Value
		}
	}
	if model := s.settings.FallbackModel; model != "" {
		standby := plan.Workers[0]
		standby.Model, standby.ModelSource = model, "hench.fallbackModel"
		plan.Workers = append(plan.Workers, standby)
	}
	if saved, _ := settings.ParseRunBlock(block); saved != nil { // resolve has warned of a bad one
		plan.Context = saved.ContextNotes
	}
	return plan, warnings, nil
}

// author is the agent that does the work, unless the settings have been refused.
func (s *session) author(r settings.Resolved, access agent.Access) (engine.Worker, error) {
	if len(r.Refusals) > 0 {
		return engine.Worker{}, errors.New(r.Refusals[0].Message)
	}
	return s.worker(r.Vendor.Value, r.Provider.Value, r.Model, access)
}

func (s *session) reviewer(r settings.Resolved) (*engine.Review, error) {
	if !r.Review.Value || s.scripted != nil {
		return nil, nil
	}
	worker, err := s.worker(r.ReviewVendor.Value, "cli", r.ReviewModel, agent.Access{ReadOnly: true, Commands: s.allowedCommands()})
	return &engine.Review{Worker: worker, Mode: r.ReviewMode.Value, Optional: r.ReviewOptional.Value, Saved: r.ReviewMode.Saved() || r.ReviewVendor.Saved()}, err
}

func (s *session) worker(name, provider string, model settings.Sourced[string], access agent.Access) (engine.Worker, error) {
	made, err := s.agentFor(name, provider)
	if err != nil {
		return engine.Worker{}, err
	}
	if provider == "api" {
		model.Value = settings.FullModelName(model.Value)
	}
	if s.scripted != nil {
		model = settings.Sourced[string]{Source: settings.AgentDefault}
	}
	access.Sandbox, err = s.needsOwnSandbox(made, access)
	if access.Sandbox {
		access.Writable = s.writableOutside(access)
	}
	return engine.Worker{
		Agent: made, Access: access, Model: model.Value, ModelSource: model.Source,
		Weight: func(model string) string { return s.settings.LLM.Weight(settings.VendorOf(name), model) },
	}, err
}
