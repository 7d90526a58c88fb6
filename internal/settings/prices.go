package settings

import (
	"strconv"
	"time"

	"hench/internal/core"
)

// Price is what a model costs, in dollars per million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite"`
}

// Cost returns the dollars that a model's tokens come to, if its price is known.
func (s *Settings) Cost(model string, t core.Tokens) (dollars float64, known bool) {
	p, known := s.price(model)
	hourPrice := max(2*p.Input, p.CacheWrite) // Anthropic's rule; no other maker reports such writes
	writes := float64(t.CacheWrite-t.CacheWriteHour)*p.CacheWrite + float64(t.CacheWriteHour)*hourPrice
	return (float64(t.Input)*p.Input + float64(t.Output)*p.Output + float64(t.CacheRead)*p.CacheRead + writes) / 1e6, known
}

// price finds a model's price in the user's table, or else in the list prices. In each, the exact name comes before its other forms.
func (s *Settings) price(model string) (Price, bool) {
	for _, table := range []map[string]Price{s.Prices, listPrices()} {
		for _, name := range []string{model, FullModelName(model), modelStem(model)} {
			if p, known := table[name]; known {
				return p, true
			}
		}
	}
	return Price{}, false
}

// modelStem is a model's id without the date of its snapshot.
func modelStem(model string) string {
	for _, layout := range []string{"-20060102", "-2006-01-02"} {
		cut := max(len(model)-len(layout), 0)
		if _, err := time.Parse(layout, model[cut:]); err == nil {
			return model[:cut]
		}
	}
	return model
}

// readPrice reads one model's price. A cache price that is not given is the price of input.
func readPrice(setting string, n node) (Price, error) {
	var p Price
	fields := map[string]*float64{"input": &p.Input, "output": &p.Output, "cacheRead": &p.CacheRead, "cacheWrite": &p.CacheWrite}
	if n.child("input").kind == null || n.child("output").kind == null {
		return p, invalid(setting, n, `expected dollars per million tokens, as in {"input": 3, "output": 15}`)
	}
	p.CacheRead, _ = strconv.ParseFloat(n.child("input").text, 64) // the loop below reports a bad number
	p.CacheWrite = p.CacheRead
	for _, child := range n.children {
		dollars, err := strconv.ParseFloat(child.text, 64)
		if fields[child.key] == nil || err != nil || !(dollars >= 0 && dollars < 1e6) {
			return p, invalid(setting+"."+child.key, child, "expected input, output, cacheRead or cacheWrite, with a number")
		}
		*fields[child.key] = dollars
	}
	return p, nil
}
