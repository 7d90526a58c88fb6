//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"
)

const (
	gateQuestion = `\(r\)erun it`

	// laterGate fails on the first call's work, until the test or a second call puts that right.
	laterGate = `[ ! -e work.txt ] || [ -e $WORK/mended ] || grep -q 2 work.txt || { echo FAIL: run $(echo >> $WORK/runs; grep -c '' $WORK/runs); exit 1; }`
)

func deskWithATask(t *testing.T) (d *desk, id string) {
	d = newDesk(t, `echo $CALL >> work.txt`)
	d.shell("hench init")
	return d, d.shell(`hench task add "Paint the shed"`)
}

func TestGateQuestionOnATerminal(t *testing.T) {
	tests := map[string]struct {
		keys                  string
		code                  int
		calls, commits, label string
	}{
		"rerun lands a pass as flaky":  {"r\r", 0, "1", "1", "flaky"},
		"skip lands the work untested": {"what\rs\r", 0, "1", "1", "untested"},
		"abort shelves the work":       {"a\r", 1, "1", "0", ""},
		"Ctrl+C shelves the work":      {ctrlC, 130, "1", "0", ""},
		"Enter calls for a repair":     {"\r", 0, "2", "1", ""},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			d, id := deskWithATask(t)
			c := d.open(nil, "hench", "run", "--task", id, "--gate", laterGate)
			c.await("FAIL: run 1", gateQuestion) // and not run 2: the question takes the place of the re-run
			d.shell("touch $WORK/mended")
			c.press(tt.keys)
			c.exits(tt.code)
			d.checkCommits(tt.commits)
			calls, label := d.shell("ls $WORK/calls | grep -c prompt"), d.shell("git log -1 --format='%(trailers:key=Hench-Gate,valueonly)'")
			if calls != tt.calls || label != tt.label {
				t.Errorf("%s calls and the label %q, want %s and %q", calls, label, tt.calls, tt.label)
			}
			if tt.commits == "0" && !strings.Contains(d.shell("test ! -e work.txt && hench shelf show "+id), "work.txt") {
				t.Error("the work is not on the shelf")
			}
		})
	}
}

func TestGateQuestionComesAgainAfterAFailedRerun(t *testing.T) {
	d, id := deskWithATask(t)
	c := d.open(nil, "hench", "run", "--task", id, "--gate", laterGate)
	c.await(gateQuestion)
	for run := 2; run <= 7; run++ {
		c.press("r\r")
		c.await(fmt.Sprintf(`(?s)FAIL: run %d.*%s`, run, gateQuestion))
	}
	c.press("a\r")
	c.exits(1)
	d.checkCommits("0")
}

func TestGateQuestionIsNotPutToAnUnattendedRun(t *testing.T) {
	for _, flag := range []string{"--auto", "--yes", "--loop", "--iterations=2"} {
		t.Run(flag, func(t *testing.T) {
			d, id := deskWithATask(t)
			c := d.open(nil, "hench", "run", "--task", id, "--gate", laterGate, flag)
			c.exits(0)
			d.checkCommits("1")
			if c.wrote(gateQuestion) {
				t.Error("the question was put")
			}
		})
	}
}
