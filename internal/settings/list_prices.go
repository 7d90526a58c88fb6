package settings

import "sync"

// PricesDate is the date of the list prices.
const PricesDate = "2027-01-03"

// listPrices gives each model's standard price for a short context and, where the maker has several, the shortest cache.
// The figures are those of charm.land/catwalk v0.52.86, but for the models that it lacks: Claude's are what Claude Code 2.1.358 bills,
// and OpenAI's are from its model pages and LiteLLM's announcements. Gemini's are without their launch discounts, which have ended.
// Where a maker charges nothing more for writing to the cache, that has the price of input.
var listPrices = sync.OnceValue(func() map[string]Price {
	return map[string]Price{
		"claude-mythos-5-2": {8, 40, 0.2, 10},
		"claude-mythos-5-1": {10, 50, 0.25, 12.5},
		"claude-mythos-5":   {10, 50, 1, 12.5},
		"claude-fable-5-2":  {8, 40, 0.2, 10},
		"claude-fable-5-1":  {10, 50, 0.25, 12.5},
		"claude-fable-5":    {10, 50, 1, 12.5},
		"claude-opus-5-6":   {4, 20, 0.2, 5},
		"claude-opus-5-5":   {4, 20, 0.2, 5},
		"claude-opus-5":     {5, 25, 0.5, 6.25},
		"claude-opus-4-8":   {5, 25, 0.5, 6.25},
		"claude-opus-4-7":   {5, 25, 0.5, 6.25},
		"claude-opus-4-6":   {5, 25, 0.5, 6.25},
		"claude-opus-4-5":   {5, 25, 0.5, 6.25},
		"claude-sonnet-5-6": {2, 10, 0.1, 2.5},
		"claude-sonnet-5-5": {2, 10, 0.1, 2.5},
		"claude-sonnet-5":   {2, 10, 0.2, 2.5},
		"claude-sonnet-4-6": {3, 15, 0.3, 3.75},
		"claude-sonnet-4-5": {3, 15, 0.3, 3.75},
		"claude-haiku-5-5":  {0.1, 0.5, 0.01, 0.125},
		"claude-haiku-4-5":  {1, 5, 0.1, 1.25},

		"gpt-6.3-astra": {8, 40, 0.4, 10},
		"gpt-6.2-astra": {8, 40, 0.4, 10},
		"gpt-6.2-sol":   {2, 10, 0.1, 2.5},
		"gpt-6.1-sol":   {2, 10, 0.1, 2.5},
		"gpt-6.1-terra": {1, 5, 0.05, 1.25},
		"gpt-6-astra":   {10, 50, 1, 12.5},
		"gpt-6-sol":     {2, 10, 0.2, 2.5},
		"gpt-6-luna":    {0.1, 0.5, 0.01, 0.125},
		"gpt-5.6-sol":   {4, 20, 0.4, 5},
		"gpt-5.6-terra": {2, 12, 0.2, 2.5},
		"gpt-5.6-luna":  {0.2, 1.2, 0.02, 0.25},
		"gpt-5.5":       {5, 30, 0.5, 5},
		"gpt-5.4":       {2.5, 15, 0.25, 2.5},
		"gpt-5.4-mini":  {0.75, 4.5, 0.075, 0.75},
		"gpt-5.3-codex": {1.75, 14, 0.175, 1.75},

		"gemini-4-argon":        {4, 20, 0.2, 4},
		"gemini-3.8-flash":      {1.5, 7.5, 0.15, 1.5},
		"gemini-3.7-flash":      {1.5, 7.5, 0.15, 1.5},
		"gemini-3.5-flash-lite": {0.3, 2.5, 0.03, 0.3},
		"gemini-2.5-pro":        {1.25, 10, 0.125, 1.25},
		"gemini-2.5-flash":      {0.3, 2.5, 0.03, 0.3},
	}
})
