package settings

import (
	"cmp"
	"slices"
	"strings"

	"hench/internal/core"
)

// The vendors, as n-dx names them.
const (
	Claude = "claude"
	Codex  = "codex"
	Google = "google"
	Local  = "local"
)

// Vendors lists the vendors.
func Vendors() []string { return []string{Claude, Codex, Google, Local} }

// LLM holds the settings of vendors and models.
type LLM struct {
	Vendor             string
	Model, ReviewModel string
	Routes             map[string]string
	LocalHost          string
	LocalPort          int
	Vendors            map[string]*Vendor
}

// Vendor holds one vendor's settings.
type Vendor struct {
	Pin                            string // the model that hench.models names
	Model, LightModel, ReviewModel string
	Tiers                          [3]string
	Key, KeyEnv, Endpoint          string
	Program                        string
}

func newLLM() LLM {
	l := LLM{Vendor: Claude, LocalHost: "localhost", LocalPort: 1234, Vendors: map[string]*Vendor{}}
	for _, name := range Vendors() {
		l.Vendors[name] = &Vendor{}
	}
	return l
}

func (l *LLM) table() []Setting {
	table := []Setting{
		{Key: "llm.vendor", Value: choice(&l.Vendor, Vendors()...), Help: "the vendor whose agent or API does the work, unless the setting agent names one"},
		{Key: "llm.model", Value: text(&l.Model), Help: "the standard model of the vendor that llm.vendor names"},
		{Key: "llm.reviewModel", Value: text(&l.ReviewModel), Help: "the reviewer's model, if the reviewer's vendor can run it"},
		{Key: "llm.routes", Value: byName[string]{&l.Routes, anyName, someText}, Help: "the tier of model for each class of call; hench uses only the class agent.execute"},
		{Key: "llm.local.host", Private: true, Value: text(&l.LocalHost), Help: "the host of a local OpenAI-compatible server"},
		{Key: "llm.local.port", Private: true, Value: number(&l.LocalPort, 1, 65535), Help: "the port of that local server"},
	}
	for _, name := range Vendors() {
		v, key := l.Vendors[name], "llm."+name+"."
		keyEnv := Setting{Key: key + "apiKeyEnv", Private: true, Value: text(&v.KeyEnv), Help: "the environment variable that holds the API key"}
		program := Setting{Key: key + "cli_path", Value: text(&v.Program), Help: "the path of the vendor's agent program"}
		if name == Claude {
			keyEnv.Alias, program.Alias = "hench.apiKeyEnv", "hench.claudePath"
		}
		table = append(table,
			Setting{Key: "hench.models." + name, Value: text(&v.Pin), Help: "the model that does the work on this vendor"},
			Setting{Key: key + "model", Value: text(&v.Model), Help: "the vendor's standard model"},
			Setting{Key: key + "lightModel", Value: text(&v.LightModel), Help: "the vendor's light model"},
			Setting{Key: key + "reviewModel", Value: text(&v.ReviewModel), Help: "the vendor's model for reviews"},
			Setting{Key: key + "api_endpoint", Private: true, Value: text(&v.Endpoint), Help: "the address of the vendor's API"},
			Setting{Key: key + "api_key", Private: true, Value: text(&v.Key), Help: "the API key"},
			keyEnv, program)
		for i, tier := range core.Tiers() {
			table = append(table, Setting{Key: "llm.tiers." + name + "." + tier, Value: text(&v.Tiers[i]), Help: "the vendor's model for this tier"})
		}
	}
	return table
}

// VendorOf returns the vendor whose models an agent runs, or "" for one that may run anyone's.
func VendorOf(agent string) string {
	switch {
	case agent == "gemini":
		return Google
	case slices.Contains(Vendors(), agent):
		return agent
	default:
		return ""
	}
}

// defaultModels returns a vendor's model for each tier. A local server has none, since it serves the model that it has loaded.
// Claude's are short names, which Claude Code maps to the models that it has.
func defaultModels(vendor string) [3]string {
	return map[string][3]string{
		Claude: {"haiku", "sonnet", "opus"},
		Codex:  {"gpt-6-luna", "gpt-6.2-sol", "gpt-6.3-astra"},
		Google: {"gemini-3.5-flash-lite", "gemini-3.8-flash", "gemini-4-argon"},
	}[vendor]
}

// FullModelName turns Claude's short names into the ids that its API takes.
func FullModelName(model string) string {
	ids := map[string]string{"haiku": "claude-haiku-5-5", "sonnet": "claude-sonnet-5-6", "opus": "claude-opus-5-6", "fable": "claude-fable-5-2"}
	return cmp.Or(ids[model], model)
}

// makerOf returns the vendor that a model's name belongs to, or "" if the name does not tell.
func makerOf(model string) string {
	family, _, _ := strings.Cut(FullModelName(model), "-")
	return map[string]string{"claude": Claude, "gpt": Codex, "o1": Codex, "o3": Codex, "o4": Codex, "gemini": Google}[family]
}

// canRun reports whether a vendor can run a model, judging by the model's name. A vendor with a custom endpoint may serve any model.
func (l *LLM) canRun(vendor, model string) bool {
	maker := makerOf(model)
	return maker == "" || maker == vendor || vendor == Local || vendor == "" || l.Vendors[vendor].Endpoint != ""
}

// tierModel returns a vendor's model for a tier, with the key that supplies it.
func (l *LLM) tierModel(vendor, tier string) Sourced[string] {
	v, i := l.Vendors[vendor], slices.Index(core.Tiers(), tier)
	chain := []Sourced[string]{{Value: v.Tiers[i], Source: "llm.tiers." + vendor + "." + tier}}
	switch tier {
	case "light":
		chain = append(chain, Sourced[string]{Value: v.LightModel, Source: "llm." + vendor + ".lightModel"})
	case "standard":
		if vendor == l.Vendor {
			chain = append(chain, Sourced[string]{Value: l.Model, Source: "llm.model"})
		}
		chain = append(chain, Sourced[string]{Value: v.Model, Source: "llm." + vendor + ".model"})
	}
	return firstSet(append(chain, Sourced[string]{Value: defaultModels(vendor)[i], Source: VendorDefault})...)
}

// routedTier returns the tier that llm.routes gives the agent's calls.
// The exact name of their class comes first, and then the longest prefix.
func (l *LLM) routedTier() string {
	const class = "agent.execute"
	patterns := []string{class}
	for i := len(class); i >= 0; i-- {
		patterns = append(patterns, class[:i]+"*")
	}
	for _, pattern := range patterns {
		if tier := l.Routes[pattern]; slices.Contains(core.Tiers(), tier) {
			return tier
		}
	}
	return "standard"
}

// Weight returns the tier that a model serves, or "custom" if it serves none.
// If it serves several, the routed tier comes first, and then the heaviest.
func (l *LLM) Weight(vendor, model string) string {
	if vendor != "" && model != "" {
		for _, tier := range []string{l.routedTier(), "heavy", "standard", "light"} {
			if modelStem(FullModelName(l.tierModel(vendor, tier).Value)) == modelStem(FullModelName(model)) {
				return tier
			}
		}
	}
	return "custom"
}
