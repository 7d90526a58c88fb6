//go:build linux

package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"hench/internal/testkit/scripttest"
)

// TestReleasedState runs the stories in testdata/released, in which `hench1` leaves the state.
func TestReleasedState(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:   "testdata/released",
		Setup: scripttest.WithReleased(t, "hench", scripttest.SetUp),
		Cmds:  scripttest.Commands(),
	})
}
