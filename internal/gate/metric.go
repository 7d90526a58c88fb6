package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"hench/internal/proc"
)

// numberPattern matches a number.
// A hyphen between two words is no sign, and a comma counts only before three digits.
var numberPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\B-)?(?:(?:\d{1,3}(?:,\d{3})+\b|\d+)(?:\.\d+)?|\B\.\d+)(?:[eE][-+]?\d+)?`)
})

// Measure runs a metric, and returns the last number that it prints: on standard output, or else on standard error.
func Measure(ctx context.Context, runner proc.Runner, spec Spec) (float64, error) {
	var stdout, stderr outputTail
	err := runner.Run(ctx, proc.Command{
		Args: proc.Shell(spec.Command), Dir: spec.Dir, Env: spec.Env, Timeout: spec.Timeout,
		Stdout: &stdout, Stderr: io.MultiWriter(&stderr, &optionalLog{spec.Log}),
	})
	if err != nil {
		return 0, fmt.Errorf("it %w\n%s", err, strings.TrimSpace(string(stdout)+string(stderr)))
	}
	for _, output := range []outputTail{stdout, stderr} {
		if score, found := lastNumber(string(output)); found {
			return score, nil
		}
	}
	return 0, errors.New("it printed no number")
}

// outputTail keeps the last few kilobytes that are written to it.
type outputTail []byte

func (e *outputTail) Write(p []byte) (int, error) {
	const keep = 4 << 10
	*e = append(*e, p[max(0, len(p)-keep):]...)
	*e = slices.Delete(*e, 0, max(0, len(*e)-keep))
	return len(p), nil
}

func lastNumber(output string) (float64, bool) {
	numbers := numberPattern().FindAllString(ansi.Strip(output), -1)
	if len(numbers) == 0 {
		return 0, false
	}
	number, err := strconv.ParseFloat(strings.ReplaceAll(numbers[len(numbers)-1], ",", ""), 64)
	return number, err == nil
}
