//go:build unix

package main

import (
	"strings"
	"testing"
)

const (
	redStartQuestion = `Pay an agent to try\? \[y/N\]`
	// redGate fails until an agent has worked.
	redGate = `[ -e work.txt ] || { echo FAIL: no work; exit 1; }`
)

func TestRedStartQuestion(t *testing.T) {
	tests := map[string]struct {
		keys  string
		code  int
		calls string
	}{
		"yes":           {"y\r", 0, "1"},
		"no":            {"n\r", 2, "0"},
		"Enter":         {"\r", 2, "0"},
		"no more input": {"\x04", 2, "0"},
	}
	for name, tt := range tests {
		for _, flags := range []string{"--loop", "--loop --detach"} {
			t.Run(name+" with "+flags, func(t *testing.T) {
				d, _ := deskWithATask(t)
				c := d.open(nil, "hench", append([]string{"run", "--gate", redGate}, strings.Fields(flags)...)...)
				c.await("FAIL: no work", redStartQuestion)
				c.press(tt.keys)
				c.exits(tt.code)
				d.shell("hench attach || true") // until a detached run has ended
				d.checkCommits(tt.calls)
				if calls := d.shell("ls $WORK/calls 2> /dev/null | grep -c prompt || true"); calls != tt.calls {
					t.Errorf("%s calls, want %s", calls, tt.calls)
				}
			})
		}
	}
}

func TestRedStartQuestionEndsWithCtrlC(t *testing.T) {
	for _, flag := range []string{"--loop", "--detach"} {
		t.Run(flag, func(t *testing.T) {
			d, id := deskWithATask(t)
			c := d.open(nil, "hench", "run", "--task", id, "--gate", redGate, flag)
			c.await(redStartQuestion)
			c.press(ctrlC)
			c.exits(130)
			d.shell("test ! -e $WORK/calls")
		})
	}
}

func TestRedStartQuestionIsNotPutWhereTheUserSaidNotToAsk(t *testing.T) {
	for _, flags := range []string{"--auto", "--yes --loop", "--yes --detach"} {
		t.Run(flags, func(t *testing.T) {
			d, _ := deskWithATask(t)
			c := d.open(nil, "hench", append([]string{"run", "--gate", redGate}, strings.Fields(flags)...)...)
			c.exits(0)
			d.shell("hench attach || true")
			d.checkCommits("1")
			if c.wrote(redStartQuestion) {
				t.Error("the question was put")
			}
		})
	}
}
