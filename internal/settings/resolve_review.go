package settings

func (r *resolver) resolveReview() {
	mode := r.out.ReviewMode
	r.out.Review = Sourced[bool]{Value: mode.Value != "off", Source: mode.Source}
	r.out.ReviewOptional = sourced(r.Settings, "hench.review.optional", r.Review.Optional)
	r.out.ReviewVendor, r.out.ReviewModel = Sourced[string]{Source: BuiltIn}, Sourced[string]{Source: BuiltIn}
	r.warnOfIdleReviewFlags(mode.Value)
	if mode.Value == "off" {
		return // and what the task has saved about its review goes with it
	}
	r.out.ReviewOptional = overlay(r.out.ReviewOptional, r.saved.ReviewOptional)
	r.out.ReviewVendor.Value = r.out.Vendor.Value
	if mode.Value == "pair" {
		r.out.ReviewVendor = r.pairReviewer()
	}
	r.out.ReviewModel = r.reviewModel(VendorOf(r.out.ReviewVendor.Value))
}

// RefusesReview reports whether --no-review is given, so that not even changed tests call for a reviewer.
func (s *Settings) RefusesReview() bool { return s.Origin("--review").Flag && !s.Review.Self }

// warnOfIdleReviewFlags does not refuse them, since a task's saved block may ask for the review that they shape.
func (r *resolver) warnOfIdleReviewFlags(mode string) {
	const code = "review-flag-idle"
	if mode != "pair" && r.Origin("hench.review.vendor").Flag {
		r.warn(code, "--reviewer does not switch on a review by %s; for that, add --review-mode pair", r.Review.Vendor)
	}
	if mode == "off" && r.Review.Model != "" {
		r.warn(code, "--review-model does not switch on a review; for that, add --review")
	}
	if mode == "off" && r.Review.Optional && r.Origin("hench.review.optional").Flag {
		r.warn(code, "--review-optional does not switch on a review; for that, add --review")
	}
}

func (r *resolver) reviewMode() Sourced[string] {
	asMode := map[bool]string{true: "self", false: "off"}
	project := sourced(r.Settings, "hench.review.mode", r.Review.Mode)
	if r.Origin("--review").Flag && project.Source != FromFlag {
		project = Sourced[string]{Value: asMode[r.Review.Self], Source: FromFlag}
	}
	saved := r.saved.ReviewMode
	if saved == "" && r.saved.Review != nil {
		saved = asMode[*r.saved.Review]
	}

	const why = "since a self review needs the cli provider"
	impossible := func(mode Sourced[string]) bool { return mode.Value == "self" && r.out.Provider.Value == "api" }
	mode := overlay(project, ifSet(saved))
	if impossible(mode) && mode.Saved() {
		r.warnOfSaved("saved-review-unsupported", "its saved review is skipped, "+why)
		mode = project
	}
	switch {
	case !impossible(mode):
		return mode
	case mode.Source == FromFlag && r.out.Provider.Saved() && r.Provider == "cli" && hasProgram(r.out.Vendor.Value):
		r.warnOfSaved("saved-provider-overridden", "its saved provider api is skipped, "+why)
		r.out.Provider = sourced(r.Settings, "hench.provider", r.Provider)
		return mode
	case mode.Source == FromFlag:
		r.refuse("provider-unsupported", "a self review needs the cli provider\nUse --provider cli, or --review-mode pair.")
	case r.out.Provider.Saved():
		r.warnOfSaved("saved-review-unsupported", "its saved provider api goes without the review of %s, %s", mode.Source, why)
	default:
		r.warn("review-unsupported", "%s is skipped, %s", mode.Source, why)
	}
	return Sourced[string]{Value: "off", Source: Unsupported}
}

func (r *resolver) pairReviewer() Sourced[string] {
	project := sourced(r.Settings, "hench.review.vendor", r.Review.Vendor)
	reviewer := overlay(project, ifSet(r.saved.ReviewVendor))
	if reviewer.Saved() && reviewer.Value == r.vendor {
		r.warnOfSaved("saved-review-unsupported", "its saved reviewVendor is skipped, since %s does the work and that would be a self review", r.vendor)
		reviewer = project
	}
	if reviewer.Value != "" && reviewer.Value != r.vendor {
		return reviewer
	}
	// Only a saved mode or a stand-in agent makes a pair that the user's own settings did not ask for.
	if reviewer.Value != "" && !r.out.ReviewMode.Saved() && r.Agent == 0 {
		r.refuse("reviewer-is-executor", "%s cannot be its own pair reviewer\nName the other one with --reviewer, or use --review-mode self.", r.vendor)
	} else if reviewer.Value != "" && r.Agent == 0 {
		r.warnOfSaved("saved-review-unsupported", "its saved pair review is by the other vendor, since %s does the work and cannot be its own pair reviewer", r.vendor)
	}
	if r.vendor == Claude {
		return Sourced[string]{Value: Codex, Source: BuiltIn}
	}
	return Sourced[string]{Value: Claude, Source: BuiltIn}
}

// reviewModel never inherits the model that does the work.
func (r *resolver) reviewModel(vendor string) Sourced[string] {
	if r.Review.Model != "" {
		return Sourced[string]{Value: r.Review.Model, Source: FromFlag}
	}
	if saved := r.savedModel(vendor, "review", r.saved.ReviewModels, r.saved.ReviewTier); saved.Value != "" {
		return saved
	}
	if vendor == "" {
		return Sourced[string]{Source: AgentDefault}
	}
	chain := []Sourced[string]{{Value: r.LLM.Vendors[vendor].ReviewModel, Source: "llm." + vendor + ".reviewModel"}}
	if r.LLM.canRun(vendor, r.LLM.ReviewModel) {
		chain = append(chain, Sourced[string]{Value: r.LLM.ReviewModel, Source: "llm.reviewModel"})
	}
	byDefault := Sourced[string]{Value: DefaultReviewModel(vendor), Source: VendorDefault}
	if r.choosesModel(vendor) {
		byDefault = Sourced[string]{Source: AgentDefault}
	}
	return firstSet(append(chain, byDefault)...)
}

// DefaultReviewModel is a vendor's model as a reviewer, where nothing names one.
func DefaultReviewModel(vendor string) string {
	if vendor == Codex {
		return defaultModels(vendor)[1]
	}
	return defaultModels(vendor)[2]
}

// ReviewRounds is hench.review.rounds, which no task can save, with its source.
func (s *Settings) ReviewRounds() Sourced[int] {
	return sourced(s, "hench.review.rounds", s.Review.Rounds)
}
