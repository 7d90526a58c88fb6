package core

// MaxProposed is how many tasks one plan may have.
const MaxProposed = 200

// ProposedTask is a task that an agent suggests. Nothing in it has been checked.
type ProposedTask struct {
	Key         string   `json:"key"`
	Title       string   `json:"title"`
	Description string   `json:"description"`
	Criteria    []string `json:"criteria"`
	// DependsOn names other tasks of the plan, each by its key, its title or its place in the list.
	DependsOn []string `json:"depends_on"`
	Priority  string   `json:"priority"`
	Tier      string   `json:"tier"`
}

// Tiers lists the tiers of models, the lightest first.
func Tiers() []string { return []string{"light", "standard", "heavy"} }
