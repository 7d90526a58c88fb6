//go:build unix

package gate_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"hench/internal/gate"
	"hench/internal/proc"
)

func run(t *testing.T, spec gate.Spec) gate.Result {
	t.Helper()
	result, err := gate.Run(t.Context(), proc.Direct{}, spec)
	if err != nil {
		t.Fatal(err)
	}
	if result.Duration <= 0 && spec.Command != "" {
		t.Errorf("%q took no time", spec.Command)
	}
	result.Duration = 0
	return result
}

func TestVerdicts(t *testing.T) {
	for command, want := range map[string]gate.Result{
		"echo fine":                       {Passed: true},
		"echo out; echo err >&2; exit 3":  {ExitCode: 3, Digest: "out\nerr"},
		"printf 'no runner' >&2;exit 127": {CannotStart: true, ExitCode: 127, Digest: "no runner"},
		"":                                {CannotStart: true, ExitCode: -1, Digest: "the gate command is empty"},
	} {
		if got := run(t, gate.Spec{Command: command}); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, want %+v", command, got, want)
		}
	}
}

func TestCannotStart(t *testing.T) {
	dir := project(t, files{"plain.sh": ""})
	for _, spec := range []gate.Spec{
		{Command: "no-such-tool", Dir: dir},
		{Command: "./plain.sh", Dir: dir},
		{Command: "sh missing.sh", Dir: dir},
		{Command: "true", Dir: filepath.Join(dir, "missing")},
	} {
		if got := run(t, spec); !got.CannotStart || got.Digest == "" {
			t.Errorf("%+v: got %+v", spec, got)
		}
	}

	for output, want := range map[string]bool{
		"/usr/bin/python3: No module named pytest":                  true,
		"make: *** No rule to make target 'test'.  Stop.":           true,
		"make: *** [Makefile:2: test] Error 127":                    true,
		"npm error Missing script: \"test\"\nnpm error":             true,
		"ModuleNotFoundError: No module named 'shop'":               false,
		"make: *** No rule to make target 'a.c', needed by 'test'.": false,
		"make: *** [Makefile:2: test] Error 1":                      false,
		"sh: 1: cannot open result.txt: No such file":               false,
		"--- FAIL: TestA\npython3: No module named shop":            false,
	} {
		got := run(t, gate.Spec{Command: `echo "$OUTPUT"; exit 1`, Env: []string{"OUTPUT=" + output}})
		if got.CannotStart != want {
			t.Errorf("%q: CannotStart is %v", output, got.CannotStart)
		}
	}
}

func TestTimeoutIsAResultAndCancellationAnError(t *testing.T) {
	got := run(t, gate.Spec{Command: "exec sleep 60", Timeout: 20 * time.Millisecond})
	if want := (gate.Result{TimedOut: true, ExitCode: -1, Digest: "(the gate was stopped after 20ms)"}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}

	// An outer deadline is not the gate's, even under the same name.
	ctx, cancel := context.WithTimeoutCause(t.Context(), 20*time.Millisecond, proc.ErrTimeout)
	defer cancel()
	if _, err := gate.Run(ctx, proc.Direct{}, gate.Spec{Command: "exec sleep 60"}); !errors.Is(err, proc.ErrTimeout) {
		t.Errorf("got %v", err)
	}
}

func TestCIIsSetUnlessItIsAlready(t *testing.T) {
	check := func(want string, env ...string) {
		t.Helper()
		var log strings.Builder
		if run(t, gate.Spec{Command: `printf %s "$CI"`, Env: env, Log: &log}); log.String() != want {
			t.Errorf("CI is %q, want %q", &log, want)
		}
	}
	t.Setenv("CI", "inherited")
	check("inherited")
	if err := os.Unsetenv("CI"); err != nil {
		t.Fatal(err)
	}
	check("true")
	check("0", "CI=0")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestBrokenLogLeavesTheDigest(t *testing.T) {
	if got := run(t, gate.Spec{Command: "echo why; exit 1", Log: fullDisk{}}); got.Digest != "why" {
		t.Errorf("got %+v", got)
	}
}

func TestAMetricNeedsNoLog(t *testing.T) {
	if score, err := gate.Measure(t.Context(), proc.Direct{}, gate.Spec{Command: "echo 1.5 >&2"}); score.Value != 1.5 || err != nil {
		t.Errorf("got %v, %v", score, err)
	}
}
