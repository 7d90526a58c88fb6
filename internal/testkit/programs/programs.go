// Package programs lets a test binary stand in for hench, gnhf and the claude CLI.
package programs

import (
	"flag"
	"os"
	"runtime"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"hench/internal/cli"
	"hench/internal/engine"
	"hench/internal/goal"
)

// Main is the TestMain of a package whose tests run the programs.
// The test binary starts thousands of times, so whatever it links must be quick to initialise.
func Main(m *testing.M) {
	// Stories spend part of their time waiting. The command line may choose another number.
	must(flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0))))
	testscript.Main(m, map[string]func(){
		"hench":  program(goal.Hench),
		"gnhf":   program(goal.Gnhf),
		"claude": standInAgent,
	})
}

// program is hench or gnhf, on a test's clock if CLOCK=test is set.
func program(names goal.Names) func() {
	return func() {
		var clock engine.Clock = engine.SystemClock{}
		if os.Getenv("CLOCK") == "test" {
			clock = &testClock{}
		}
		os.Exit(cli.Main(names, clock))
	}
}
