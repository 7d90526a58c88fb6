package taskfile

import (
	"flag"
	"testing"
)

// TestMain fixes the seed of the property tests. Pass -rapid.seed to try others.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}
