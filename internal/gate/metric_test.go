package gate

import (
	"math"
	"strconv"
	"strings"
	"testing"
)

// A score on the last line is read exactly, whatever was printed before it.
func FuzzLastNumber(f *testing.F) {
	f.Add("1,234 runs of v2-3", -0.25)
	f.Add("1e", 1e21)
	f.Fuzz(func(t *testing.T, earlier string, score float64) {
		if math.IsNaN(score) || math.IsInf(score, 0) || !isPlain(strings.ReplaceAll(earlier, "\n", "")) {
			t.Skip()
		}
		if got, found := lastQuantity(earlier + "\nscore: " + strconv.FormatFloat(score, 'g', -1, 64) + " ms\n"); !found || got != (Quantity{score, "ms"}) {
			t.Errorf("got %v, %v, want %v", got, found, score)
		}
	})
}
