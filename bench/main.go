// Bench measures hench against its targets and prints a Markdown table.
//
//	go run ./bench [-all | -only REGEXP] [-rounds N] [-keep]
//	go run ./bench -repo DIR [-test CMD]
//
// It needs Go, git and a POSIX shell, and calls no real agent.
// It exits 1 if a target is missed, and 2 if it could not measure.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
)

var errMissed = errors.New("a target was missed")

func main() {
	all := flag.Bool("all", false, "run the scenarios that take long, too")
	only := flag.String("only", "", "run only those of all scenarios whose names match this `regexp`")
	repo := flag.String("repo", "", "run only the scenario real-repo, on a copy of the Go repo in this `folder`")
	test := flag.String("test", "go test -count=1 ./...", "the gate for -repo")
	rounds := flag.Int("rounds", 3, "take each median over this many rounds")
	keep := flag.Bool("keep", false, "keep the temp folder, and name it")
	flag.Parse()
	if flag.NArg() > 0 || *rounds < 1 || *repo != "" && (*all || *only != "") {
		flag.Usage()
		os.Exit(2)
	}
	offered := usualScenarios()
	if *repo != "" {
		offered = []scenario{realRepoScenario(*repo, *test)}
	} else if *all || *only != "" {
		offered = append(offered, furtherScenarios()...)
	}
	chosen, err := choose(offered, *only)
	if err == nil {
		err = run(chosen, &lab{rounds: *rounds, keep: *keep})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		if errors.Is(err, errMissed) {
			os.Exit(1)
		}
		os.Exit(2)
	}
}

func run(chosen []scenario, l *lab) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	root, err := os.MkdirTemp("", "hench-bench-")
	if err != nil {
		return err
	}
	l.root = root
	defer l.discard(root)
	if l.keep {
		fmt.Fprintln(os.Stderr, "keeping", root)
	}
	if err := errors.Join(l.install(), l.build(ctx, "hench")); err != nil {
		return err
	}
	machine, err := describeMachine(ctx, l)
	if err != nil {
		return err
	}

	var rows []row
	var failures []error
	for _, s := range chosen {
		fmt.Fprintln(os.Stderr, "measuring", s.name)
		measured, err := s.measure(ctx, l)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil { // The other rows are still worth having.
			failures = append(failures, fmt.Errorf("measure %s: %w", s.name, err))
			continue
		}
		for _, r := range measured {
			r.name = s.name + ": " + r.name
			rows = append(rows, r)
		}
	}
	fmt.Printf("%s; rounds: %d\n\n%s", machine, l.rounds, table(rows))
	if failures == nil && slices.ContainsFunc(rows, row.missed) {
		return errMissed
	}
	return errors.Join(failures...)
}

// choose returns the scenarios whose names match pattern. It fails if none
// does.
func choose(all []scenario, pattern string) ([]scenario, error) {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("read -only: %w", err)
	}
	var chosen []scenario
	var names []string
	for _, s := range all {
		names = append(names, s.name)
		if re.MatchString(s.name) {
			chosen = append(chosen, s)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("-only %q matches none of %q", pattern, names)
	}
	return chosen, nil
}
