// Package manual checks the manual against the programs: its commands, its links and its length.
package manual

import (
	"testing"

	"hench/internal/testkit/programs"
)

func TestMain(m *testing.M) { programs.Main(m) }
