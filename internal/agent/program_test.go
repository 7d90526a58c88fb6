//go:build unix

package agent

import (
	"errors"
	"os"
	"testing"

	"github.com/tidwall/gjson"

	"hench/internal/proc"
)

func TestProgramIsCheckedWithoutAStart(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("broken", []byte("#!/bin/sh\n: > started; exit 127"), 0o700); err != nil {
		t.Fatal(err)
	}
	broken := NewProgram("x", Options{Path: "./broken"}, "Get it.", "")

	if err := broken.Check(t.Context()); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat("started"); err == nil {
		t.Error("the check started the program")
	}
	_, called := broken.Listen(t.Context(), Request{Runner: proc.Direct{}}, nil, func(*Stream, gjson.Result) {}).Outcome()
	for _, err := range []error{called, NewProgram("x", Options{Path: "./missing"}, "Get it.", "").Check(t.Context())} {
		if e, ok := errors.AsType[*Error](err); !ok || e.Class != Permanent {
			t.Errorf("got %#v", err)
		}
	}
}
