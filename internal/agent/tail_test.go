package agent

import (
	"strings"
	"testing"
)

func TestKeepEndHoldsAnUnbrokenEnd(t *testing.T) {
	const n = 4
	var kept []byte
	var all string
	for _, piece := range []string{"a", "bcdefgh", "", "ij", "klm", "n", "opqrstuvwxyz"} {
		kept, all = KeepEnd(kept, piece, n), all+piece
		if !strings.HasSuffix(all, string(kept)) || len(kept) < min(n, len(all)) || len(kept) > 2*n {
			t.Fatalf("of %q it keeps %q", all, kept)
		}
	}
}
