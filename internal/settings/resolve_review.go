package settings

func (r *resolver) resolveReview() {
	mode := r.reviewMode()
	r.out.ReviewMode = mode
	r.out.Review = Sourced[bool]{Value: mode.Value != "off", Source: mode.Source}
	r.out.ReviewOnCall = Sourced[bool]{Value: mode.Value == "off", Source: mode.Source}
	r.out.ReviewOptional = sourced(r.Settings, "hench.review.optional", r.Review.Optional)
	r.warnOfIdleReviewFlags(mode.Value)
	if noReview := r.Origin("--review").Flag && !r.Review.Self; noReview {
		r.out.ReviewOnCall.Value = false
		r.out.ReviewVendor.Source = BuiltIn
		r.out.ReviewModel.Source = BuiltIn
		return // --no-review also overrides all that the task has saved about its review
	}
	if r.out.Review.Value {
		r.out.ReviewOptional = overlay(r.out.ReviewOptional, r.saved.ReviewOptional)
	}
	r.out.ReviewVendor = Sourced[string]{Value: r.out.Vendor.Value, Source: BuiltIn}
	if mode.Value == "pair" {
		r.out.ReviewVendor = r.pairReviewer()
	}
	vendor := VendorOf(r.out.ReviewVendor.Value)
	r.out.ReviewModel = firstSet(r.chosenReviewModel(vendor), r.defaultReviewModel())
}

// warnOfIdleReviewFlags warns of review flags that have no effect in this mode.
// They are not refused, since a task's saved block may switch on the review that they apply to.
func (r *resolver) warnOfIdleReviewFlags(mode string) {
	const code = "review-flag-idle"
	if mode != "pair" && r.Origin("hench.review.vendor").Flag {
		r.warn(code, "--reviewer does not switch on a review by %s; for that, add --review-mode pair", r.Review.Vendor)
	}
	if mode == "off" && r.Review.Optional && r.Origin("hench.review.optional").Flag {
		r.warn(code, "--review-optional has no effect without --review, since the review of changed tests is never optional")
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
	return overlay(project, ifSet(saved))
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
	// The chosen reviewer is the author. That is an error only if the user's own settings ask for this pair, and not a task's saved mode or a fallback agent.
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

// chosenReviewModel returns the model that the user has named for a reviewer of the vendor. It has no value if there is none.
func (r *resolver) chosenReviewModel(vendor string) Sourced[string] {
	// With review off, the author reviews changed tests, and --review-model may name a model that this agent cannot run.
	fits := r.out.Review.Value || r.Agent == 0 && (vendor == "" || r.LLM.canRun(vendor, r.Review.Model))
	if r.Review.Model != "" && fits {
		return Sourced[string]{Value: r.Review.Model, Source: FromFlag}
	}
	if saved := r.savedModel(vendor, "review", r.saved.ReviewModels, r.saved.ReviewTier); saved.Value != "" || vendor == "" {
		return saved
	}
	chain := []Sourced[string]{{Value: r.LLM.Vendors[vendor].ReviewModel, Source: "llm." + vendor + ".reviewModel"}}
	if r.LLM.canRun(vendor, r.LLM.ReviewModel) {
		chain = append(chain, Sourced[string]{Value: r.LLM.ReviewModel, Source: "llm.reviewModel"})
	}
	return firstSet(chain...)
}

func (r *resolver) defaultReviewModel() Sourced[string] {
	// A review that nobody asked for must not use a more costly model, and an API's endpoint may serve only the author's.
	if r.out.ReviewOnCall.Value || r.out.ReviewProvider() == "api" {
		return r.out.Model
	}
	return Sourced[string]{Source: AgentDefault}
}

// ReviewRounds returns hench.review.rounds with its source. A task cannot save this setting.
func (s *Settings) ReviewRounds() Sourced[int] {
	return sourced(s, "hench.review.rounds", s.Review.Rounds)
}
