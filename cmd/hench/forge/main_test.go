// Package forge has the stories that need a forge. They are apart from the others
// because the fake GitHub's schema checker slows every start of the test binary.
package forge

import (
	"testing"

	"hench/internal/testkit/programs"
)

func TestMain(m *testing.M) { programs.Main(m) }
