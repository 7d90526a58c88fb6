//go:build unix

package proc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"time"
)

// KeepAwake stops the machine from sleeping until release is called or hench dies.
// The release function returns an error if the machine could not be kept awake.
func KeepAwake(who string) (release func() error) {
	// Both tools prevent sleep while their command runs, and cat ends when hench's end of the pipe closes.
	args := []string{"systemd-inhibit", "--what=idle:sleep", "--mode=block", "--who=" + who, "--why=An agent is at work", "cat"}
	if runtime.GOOS == "darwin" {
		args = []string{"caffeinate", "-i", "cat"}
	}
	ctx, cancel := context.WithCancel(context.Background())
	input, holder := io.Pipe()
	done := make(chan error, 1)
	var output bytes.Buffer
	go func() { done <- Direct{}.Run(ctx, Command{Args: args, Stdin: input, Stderr: &output}) }()

	return func() error {
		defer cancel()
		_ = holder.Close()
		defer time.AfterFunc(time.Second, cancel).Stop()
		if err := <-done; err != nil && !errors.Is(err, context.Canceled) {
			if _, missing := errors.AsType[*StartError](err); missing {
				return errors.New(args[0] + " is not installed")
			}
			return fmt.Errorf("%s: %s", args[0], cmp.Or(strings.TrimSpace(output.String()), err.Error()))
		}
		return nil
	}
}
