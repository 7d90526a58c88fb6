package settings

import (
	"cmp"
	"fmt"
)

// The sources of a value that are not keys.
const (
	FromFlag      = "cli-flag"
	FromTask      = "task.run"
	VendorDefault = "vendor-default"
	AgentDefault  = "agent-default" // no model is asked for
	BuiltIn       = "built-in"
	Unsupported   = "vendor-unsupported"
)

// Sourced is a value with the key that supplied it.
type Sourced[T comparable] struct {
	Value  T      `json:"value"`
	Source string `json:"source"`
	// Fallback is what the project would have used, where a task's saved value won.
	Fallback *Sourced[T] `json:"fallback,omitempty"`
}

// firstSet returns the first entry of chain that has a value, or else the last entry.
func firstSet(chain ...Sourced[string]) Sourced[string] {
	for _, link := range chain {
		if link.Value != "" {
			return link
		}
	}
	return chain[len(chain)-1]
}

// Notice is a warning or a refusal.
type Notice struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Saved   bool   `json:"-"` // the notice is about the settings that are saved on a task
}

// Resolved holds the settings that may differ from task to task, each with its source.
type Resolved struct {
	Vendor         Sourced[string] `json:"vendor"` // the agent
	Provider       Sourced[string] `json:"provider"`
	Model          Sourced[string] `json:"model"`
	PermissionMode Sourced[string] `json:"permissionMode"`
	Review         Sourced[bool]   `json:"review"`
	ReviewMode     Sourced[string] `json:"reviewMode"`
	ReviewVendor   Sourced[string] `json:"reviewVendor"`
	ReviewModel    Sourced[string] `json:"reviewModel"`
	ReviewOptional Sourced[bool]   `json:"reviewOptional"`
	// ReviewOnCall is true if review is off, but work that changes old tests is still reviewed.
	ReviewOnCall Sourced[bool]  `json:"reviewOnCall"`
	SkipTestGate Sourced[bool]  `json:"skipTestGate"`
	MaxTurns     Sourced[int64] `json:"maxTurns"`
	TokenBudget  Sourced[int64] `json:"tokenBudget"`

	// Warnings name the values that were skipped. Refusals come only from flags and the project's settings.
	Warnings, Refusals []Notice `json:"-"`
}

// ReviewProvider returns the provider that the reviewer is called through.
// It is the author's, except that a pair's reviewer is always a program.
func (r Resolved) ReviewProvider() string {
	if r.ReviewMode.Value == "pair" {
		return "cli"
	}
	return r.Provider.Value
}

// Query asks for the settings of one piece of work.
type Query struct {
	Agent int       // the agent's index in AgentChain
	Saved *RunBlock // may be nil
}

// AgentChain lists the agents in order of preference. If no agent is set, the list has the name of the vendor.
func (s *Settings) AgentChain() []string {
	if len(s.Agents) > 0 {
		return s.Agents
	}
	return []string{s.LLM.Vendor}
}

// Resolve returns the settings for one piece of work.
// For each, the first of these wins: a flag, the task's saved block, a hench.* key, an llm.* key, the default.
func (s *Settings) Resolve(q Query) Resolved {
	r := s.resolve(q)
	if q.Saved == nil {
		return r
	}
	saved := *q.Saved
	with := func(block *RunBlock) Resolved {
		q.Saved = block
		return s.resolve(q)
	}
	plain := with(nil)
	r.Provider.fallBackTo(plain.Provider)
	r.Model.fallBackTo(plain.Model)
	r.PermissionMode.fallBackTo(plain.PermissionMode)
	r.Review.fallBackTo(plain.Review)
	r.ReviewMode.fallBackTo(plain.ReviewMode)
	r.ReviewOnCall.fallBackTo(plain.ReviewOnCall)
	r.ReviewOptional.fallBackTo(plain.ReviewOptional)
	r.SkipTestGate.fallBackTo(plain.SkipTestGate)
	r.MaxTurns.fallBackTo(plain.MaxTurns)
	r.TokenBudget.fallBackTo(plain.TokenBudget)

	// The project may have no review at all, so the fallbacks for the reviewer and its model keep the review that the task asks for.
	saved.ReviewModels = nil
	saved.ReviewTier = ""
	r.ReviewModel.fallBackTo(with(&saved).ReviewModel)
	saved.ReviewVendor = ""
	r.ReviewVendor.fallBackTo(with(&saved).ReviewVendor)
	return r
}

// Saved reports whether the value came from the task.
func (v *Sourced[T]) Saved() bool { return v.Source == FromTask || isBelow(v.Source, FromTask) }

func (v *Sourced[T]) fallBackTo(plain Sourced[T]) {
	if v.Saved() {
		v.Fallback = &plain
	}
}

// resolver resolves one query.
type resolver struct {
	*Settings
	Query
	saved  RunBlock
	vendor string // may be empty
	out    Resolved
}

func (s *Settings) resolve(q Query) Resolved {
	agent := s.AgentChain()[q.Agent]
	r := &resolver{Settings: s, Query: q, saved: *cmp.Or(q.Saved, &RunBlock{}), vendor: VendorOf(agent)}
	r.out.Vendor = sourced(s, "hench.agent", agent)
	if len(s.Agents) == 0 {
		r.out.Vendor = sourced(s, "llm.vendor", agent)
	}
	r.resolveProvider()
	r.resolveModel()
	r.resolvePermissionMode()
	r.resolveReview()

	r.out.SkipTestGate = overlay(sourced(s, "hench.skipFullTestGate", s.SkipGate), r.saved.SkipTestGate)
	if s.Origin("--gate").Flag { // naming a gate is asking for it
		r.out.SkipTestGate = Sourced[bool]{Source: FromFlag}
	}
	r.resolveMaxTurns()
	r.out.TokenBudget = overlay(sourced(s, "hench.tokenBudget", s.TokenBudget), r.saved.TokenBudget)
	return r.out
}

// sourced pairs a setting's value with the flag or the key that supplied it.
func sourced[T comparable](s *Settings, name string, value T) Sourced[T] {
	switch origin := s.Origin(name); {
	case origin.Flag:
		return Sourced[T]{Value: value, Source: FromFlag}
	case origin.File != "":
		return Sourced[T]{Value: value, Source: origin.Key}
	default:
		return Sourced[T]{Value: value, Source: BuiltIn}
	}
}

// overlay returns the value that is saved on the task, unless there is none or a flag has set the project's value.
func overlay[T comparable](project Sourced[T], saved *T) Sourced[T] {
	if saved == nil || project.Source == FromFlag {
		return project
	}
	return Sourced[T]{Value: *saved, Source: FromTask}
}

func ifSet(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func (r *resolver) warn(code, format string, args ...any) {
	r.out.Warnings = append(r.out.Warnings, Notice{Code: code, Message: fmt.Sprintf(format, args...)})
}

func (r *resolver) warnOfSaved(code, format string, args ...any) {
	r.out.Warnings = append(r.out.Warnings, Notice{Code: code, Message: fmt.Sprintf(format, args...), Saved: true})
}

func (r *resolver) refuse(code, format string, args ...any) {
	r.out.Refusals = append(r.out.Refusals, Notice{Code: code, Message: fmt.Sprintf(format, args...)})
}

func hasProgram(agent string) bool { return agent != Google && agent != Local }

func (r *resolver) resolveProvider() {
	agent := r.out.Vendor.Value
	has := map[string]bool{"api": r.vendor != "", "cli": hasProgram(agent)}
	project := sourced(r.Settings, "hench.provider", r.Provider)
	r.out.Provider = overlay(project, ifSet(r.saved.Provider))
	if p := r.out.Provider; p.Saved() && !has[p.Value] {
		r.warnOfSaved("saved-provider-unavailable", "its saved provider %s is skipped, since %s has none", p.Value, AgentName(agent))
		r.out.Provider = project
	}
	switch {
	case !has["cli"] && r.out.Provider.Value == "cli":
		r.out.Provider = Sourced[string]{Value: "api", Source: VendorDefault}
	case !has[r.out.Provider.Value]:
		r.refuse("provider-unsupported", "the built-in loop has no API for %s\nUse --provider cli, or one of the agents claude, codex and gemini.", AgentName(agent))
	}
}

func (r *resolver) resolveModel() {
	// --model is only for the first agent, since the name would mean nothing to another vendor's.
	if r.Model != "" && r.Agent == 0 {
		r.out.Model = Sourced[string]{Value: r.Model, Source: FromFlag}
		return
	}
	r.out.Model = r.savedModel(r.vendor, "", r.saved.Models, r.saved.Tier)
	if r.out.Model.Value != "" {
		return
	}
	agent := r.out.Vendor.Value
	model := Sourced[string]{Value: r.AgentModels[agent], Source: "hench.agentModel." + agent}
	if r.vendor != "" {
		pin := Sourced[string]{Value: r.LLM.Vendors[r.vendor].Pin, Source: "hench.models." + r.vendor}
		model = firstSet(pin, model, r.LLM.tierModel(r.vendor, r.LLM.routedTier()))
	}
	// Passing hench's default model would override the model and the gateway that the user has set in the agent's program.
	unasked := model.Source == VendorDefault && r.LLM.routedTier() == "standard"
	switch {
	case model.Value == "", unasked && r.out.Provider.Value == "cli":
		model = Sourced[string]{Source: AgentDefault}
	case !r.LLM.canRun(r.vendor, model.Value) && model.Source != "hench.agentModel."+agent:
		r.refuse("model-vendor-mismatch", "%s is %s, which %s cannot run\nChange that setting or the vendor, or give --model.", model.Source, model.Value, agent)
	}
	r.out.Model = model
}

// savedModel returns the model that a task's saved models or tier give on a vendor.
// role is "review" for the reviewer's keys, and empty for the author's.
func (r *resolver) savedModel(vendor, role string, pins map[string]string, tier string) Sourced[string] {
	modelsKey, tierKey := "models", "tier"
	if role != "" {
		modelsKey, tierKey = role+"Models", role+"Tier"
	}
	if pin := pins[vendor]; pin != "" {
		if r.LLM.canRun(vendor, pin) {
			return Sourced[string]{Value: pin, Source: FromTask + "." + modelsKey}
		}
		r.warnOfSaved("saved-model-incompatible", "its saved %s.%s is skipped, since %[2]s cannot run %s", modelsKey, vendor, pin)
	}
	if tier == "" {
		return Sourced[string]{}
	}
	if vendor != "" && vendor != Local {
		if model := r.LLM.tierModel(vendor, tier).Value; r.LLM.canRun(vendor, model) {
			return Sourced[string]{Value: model, Source: FromTask + "." + tierKey}
		}
	}
	r.warnOfSaved("saved-model-incompatible", "its saved %s is skipped, since %s has no %s model", tierKey, cmp.Or(vendor, AgentName(r.out.Vendor.Value)), tier)
	return Sourced[string]{}
}

// resolveMaxTurns refuses --max-turns for an agent that has no such limit.
// The same setting in a file is not refused, since it is meant for the built-in loop.
func (r *resolver) resolveMaxTurns() {
	r.out.MaxTurns = overlay(sourced(r.Settings, "hench.maxTurns", int64(r.MaxTurns)), r.saved.MaxTurns)
	switch agent := r.out.Vendor.Value; {
	case r.out.MaxTurns.Source != FromFlag, agent == Claude, r.out.Provider.Value == "api":
	case r.out.Provider.Saved():
		r.warnOfSaved("saved-max-turns-dropped", "its saved provider cli goes without --max-turns, since %s has no such limit", AgentName(agent))
	default:
		r.refuse("max-turns-unsupported", "--max-turns cannot be enforced, since only Claude Code and the built-in loop take it, and %s does not\n"+
			"Leave it out, and bound an attempt with --attempt-timeout.", AgentName(agent))
	}
}

func (r *resolver) resolvePermissionMode() {
	mode := overlay(sourced(r.Settings, "hench.permissionMode", r.PermissionMode), ifSet(r.saved.PermissionMode))
	switch {
	case r.out.Vendor.Value != Claude || r.out.Provider.Value != "cli":
		switch {
		case mode.Saved():
			r.warnOfSaved("saved-permission-mode-dropped", "its saved permissionMode is skipped, since only Claude Code has one")
		case mode.Source == FromFlag && r.out.Provider.Saved() && r.out.Vendor.Value == Claude:
			r.warnOfSaved("saved-permission-mode-dropped", "its saved provider api goes without --permission-mode, since only Claude Code has one")
		case mode.Source == FromFlag:
			r.warn("permission-mode-dropped", "--permission-mode has no effect, since only Claude Code has one")
		}
		mode = Sourced[string]{Source: Unsupported}
	case mode.Value == "":
		mode = Sourced[string]{Value: "acceptEdits", Source: "autonomous-default"}
	}
	r.out.PermissionMode = mode
}
