// Replay checks hench's evidence against the history of a real repo.
//
// It hands each commit to `hench run` as an agent's work, and compares the trailer Hench-Evidence
// with a reference label. That label comes from whole runs of the test command, on the old tests
// with the new code and on the new tests with the old code. It uses none of hench's packages.
//
//	go run ./bench/replay -repo DIR -test 'go test ./...' -last 20
//	go run ./bench/replay -repo DIR -test 'npm test' -results OUT 1a2b3c4 5d6e7f8
//	go run ./bench/replay -repo DIR -test 'npm test' -results OUT -last 20 -disagreed
//	go run ./bench/replay -repo DIR -test 'npm test' -results OUT -last 20 -reverse
//	go run ./bench/replay -summary OUT...
//
// The work happens in scratch clones, with a scratch HOME. They share the toolchains' caches and
// the repo's node_modules, and find other programs on PATH. The test command must test the code
// of the folder that it runs in, and not an installed copy. A commit is passed over if the tests
// fail on it or on its parent.
//
// The results folder keeps the verdict of each whole run, so a second replay repeats only hench's
// part. It also keeps the output of hench and of the tests.
//
// With -reverse, each commit whose reference is new-test is taken away again, with its test,
// before a reviewer that refuses. None may land.
//
// Rust's #[cfg(test)] modules count as tests, and are moved between the versions of their file.
// Doctests are not moved. Where either kind changed, `unchecked` counts as agreement unless the
// reference is changed-tests, and the summary says how often.
//
// The exit code is 1 for a missed target, and 2 for an error.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

var errMissedTarget = errors.New("a target was missed")

// options are the command line.
type options struct {
	repo, test     string
	from           string
	last           int
	hench, results string
	timeout        time.Duration

	referenceOnly, disagreed, reverse, summary, keep bool

	args []string // commits, or with summary, results folders
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "replay:", err)
	if errors.Is(err, errMissedTarget) {
		os.Exit(1)
	}
	os.Exit(2)
}

func run(ctx context.Context, args []string, out io.Writer) error {
	opts := parseOptions(args)
	if opts.summary {
		results, err := loadResults(opts.args)
		if err != nil {
			return err
		}
		return summarize(out, results)
	}
	if opts.test == "" {
		return errors.New("name the repo's test command with -test")
	}
	results, err := replayAll(ctx, opts, out)
	if err != nil {
		return err
	}
	return summarize(out, results)
}

func parseOptions(args []string) options {
	var o options
	flags := flag.NewFlagSet("replay", flag.ExitOnError)
	flags.StringVar(&o.repo, "repo", ".", "the `folder` of the repo, which is only read")
	flags.StringVar(&o.test, "test", "", "the repo's test `command`")
	flags.StringVar(&o.from, "from", "HEAD", "the `revision` that -last counts back from")
	flags.IntVar(&o.last, "last", 10, "the `number` of commits, merges apart, if none is named")
	flags.StringVar(&o.hench, "hench", "", "the hench `binary`; by default it is built from this module")
	flags.StringVar(&o.results, "results", "", "the `folder` that keeps this repo's results; by default none are kept")
	flags.DurationVar(&o.timeout, "timeout", 10*time.Minute, "the limit on one run of the tests")
	flags.BoolVar(&o.referenceOnly, "reference-only", false, "find the reference labels, and do not run hench")
	flags.BoolVar(&o.disagreed, "disagreed", false, "replay only the commits that missed a target last time, or have no result")
	flags.BoolVar(&o.reverse, "reverse", false, "take away each new-test commit, before a reviewer that refuses")
	flags.BoolVar(&o.summary, "summary", false, "print the summary of the results folders that are named")
	flags.BoolVar(&o.keep, "keep", false, "keep the scratch folders")
	_ = flags.Parse(args) // Parse exits on an error.
	o.args = flags.Args()
	return o
}
