package brief

// StepInput is everything that the prompt for a step toward an objective holds.
type StepInput struct {
	Objective    string
	StopWhen     string
	Conventional bool
	NotesPath    string
	Code         string // as the function Code returns it, for a guide alone

	Number int
	Notes  string
	Checks Checks

	MayAsk    bool       // the result may hold a question
	Decisions []Decision // oldest first
	Answered  bool       // this step asked the last question in Decisions, and now goes on
}

// Decision is a question of an agent's, with the user's answer.
type Decision struct {
	Question string `json:"question"`
	Answer   string `json:"answer"`
}

// Step returns the prompt for one step. Up to the objective's end it is the same
// for every step of a run, so that a provider can cache it.
func Step(in StepInput) string {
	return render("step.tmpl", struct {
		StepInput
		Lessons string
	}{in, lessonsSection(in.Checks.Lessons)})
}
