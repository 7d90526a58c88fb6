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
	"time"

	"github.com/charmbracelet/x/ansi"

	"hench/internal/proc"
)

// quantityPattern matches a number, and the word that follows it on the same line.
// A hyphen between two words is no sign, and a comma counts only before three digits.
var quantityPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`((?:\B-)?(?:(?:\d{1,3}(?:,\d{3})+\b|\d+)(?:\.\d+)?|\B\.\d+)(?:[eE][-+]?\d+)?)[ \t]*(%|\pL+(?:/\pL+)?)?`)
})

// Measure runs a metric, and returns the last number that it prints, with its unit: on standard output, or else on standard error.
func Measure(ctx context.Context, runner proc.Runner, spec Spec) (Quantity, error) {
	var stdout, stderr outputTail
	err := runner.Run(ctx, proc.Command{
		Args: proc.Shell(spec.Command), Dir: spec.Dir, Env: spec.Env, Timeout: spec.Timeout,
		Stdout: &stdout, Stderr: io.MultiWriter(&stderr, &optionalLog{spec.Log}),
	})
	if err != nil {
		return Quantity{}, fmt.Errorf("it %w\n%s", err, strings.TrimSpace(string(stdout)+string(stderr)))
	}
	for _, output := range []outputTail{stdout, stderr} {
		if score, found := lastQuantity(string(output)); found {
			return score, nil
		}
	}
	return Quantity{}, errors.New("it printed no number")
}

// outputTail keeps the last few kilobytes that are written to it.
type outputTail []byte

func (e *outputTail) Write(p []byte) (int, error) {
	const keep = 4 << 10
	*e = append(*e, p[max(0, len(p)-keep):]...)
	*e = slices.Delete(*e, 0, max(0, len(*e)-keep))
	return len(p), nil
}

func lastQuantity(output string) (Quantity, bool) {
	output = ansi.Strip(output)
	matches := quantityPattern().FindAllStringSubmatch(output, -1)
	if len(matches) == 0 {
		return Quantity{}, false
	}
	last := matches[len(matches)-1]
	number, err := strconv.ParseFloat(strings.ReplaceAll(last[1], ",", ""), 64)
	if last[2] == "s" {
		number += secondsBefore(output[:strings.LastIndex(output, last[0])])
	}
	return Quantity{Value: number, Unit: last[2]}, err == nil
}

// minutesPattern matches the hours and minutes that come before the seconds of a duration such as 1m30.5s.
var minutesPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(?:\d+h ?)?\d+m ?$`) })

// secondsBefore returns the length of the hours and minutes with which a text ends, or 0.
func secondsBefore(text string) float64 {
	length, _ := time.ParseDuration(strings.ReplaceAll(minutesPattern().FindString(text), " ", ""))
	return length.Seconds()
}
