package gate

import "testing"

func TestScaleConvertsToTheFirstUnit(t *testing.T) {
	const refused = -1
	for _, c := range []struct {
		first, later string
		want         float64
	}{
		{"900ms", "1.2s", 1200},
		{"1100 ms", "1.1 s", 1100},
		{"2 ms", "750µs", 0.75},
		{"real 0m59.5s", "real 1m0.5s", 60.5},
		{"50s", "1h 2m 3s", 3723},
		{"900 ns/op", "1.5 us/op", 1500},
		{"900 MB/s", "1.2 GB/s", 1200},
		{"900K\tdist", "1.5M\tdist", 1536},
		{"512 bytes", "1 KiB", 1024},
		{"7", "8\nDone", 8},
		{"2 errors", "1 error", 1},
		{"2 entries", "1 entry", 1},
		{"80%", "81.5 %", 81.5},
		{"900ms", "3 MB", refused},
		{"900ms", "3", refused},
		{"900", "1.2k", refused},
		{"9 MB/s", "9 MB", refused},
		{"12 passed", "3 failed", refused},
	} {
		var scale Scale
		first, _ := lastQuantity(c.first)
		later, _ := lastQuantity(c.later)
		if got, err := scale.Convert(first); err != nil || got != first.Value {
			t.Errorf("%q gave %v, %v", c.first, got, err)
		}
		if got, err := scale.Convert(later); (err != nil) != (c.want == refused) || err == nil && got != c.want {
			t.Errorf("%q after %q gave %v, %v, want %v", c.later, c.first, got, err, c.want)
		}
	}
}
