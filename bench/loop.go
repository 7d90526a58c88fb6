package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// bareLoop is the shortest script that does hench's job. Its arguments are the
// count and the gate.
const bareLoop = `set -e
i=0
while [ "$i" -lt "$1" ]; do
	i=$((i + 1))
	claude -p >/dev/null
	"$2"
	git add -A
	git commit -qm "Do task $i"
done`

// loop times a hench command, start-up included, beside a bare shell loop that makes as many commits.
type loop struct {
	args     []string // hench's arguments, without the gate
	files    int
	backlog  backlog
	commits  int
	ready    bool // the slot is made before the clock starts
	maxRatio float64
	maxMB    float64 // 0 for no row of memory
}

func (s loop) measure(ctx context.Context, l *lab) ([]row, error) {
	origin, err := l.newOrigin(ctx, s.files, s.backlog)
	if err != nil {
		return nil, err
	}

	gate := l.bin("true") // With a bare name, a shell would run its builtin and start no process.
	hench := command{args: slices.Concat([]string{"hench"}, s.args, []string{"--gate", "'" + gate + "'"})}
	bare := command{args: []string{"sh", "-c", bareLoop, "sh", strconv.Itoa(s.commits), gate}}

	sides := [2]command{hench, bare}
	var times [2][]time.Duration
	for round := range l.rounds {
		for turn := range sides {
			side := (round + turn) % len(sides) // Neither side always goes first.
			took, err := s.once(ctx, l, origin, sides[side])
			if err != nil {
				return nil, err
			}
			times[side] = append(times[side], took)
		}
	}
	ours := milliseconds(median(times[0])) / float64(s.commits)
	theirs := milliseconds(median(times[1])) / float64(s.commits)
	ratio := row{
		name:  fmt.Sprintf("%d commits in %d files, over the bare loop", s.commits, s.files),
		value: ours / theirs, limit: s.maxRatio, unit: factor,
		note: fmt.Sprintf("%s against %s each", ms.format(ours), ms.format(theirs)),
	}

	if s.maxMB == 0 {
		return []row{ratio}, nil
	}
	memory := row{name: "private memory", limit: s.maxMB, unit: megabytes, skipped: needsLinux()}
	if memory.skipped == "" {
		samples, err := sampleMemory(l, func(env []string) error {
			_, err := s.once(ctx, l, origin, command{args: hench.args, env: env})
			return err
		})
		if err != nil {
			return nil, err
		}
		memory.value = slices.Max(samples)
	}
	return []row{ratio, memory}, nil
}

// once times c in a fresh copy of origin, and checks that it did all of the work.
// The copy stays until the end, since on ext4 a mass of deletions slows the next writes.
func (s loop) once(ctx context.Context, l *lab, origin string, c command) (time.Duration, error) {
	var dir string
	var err error
	if s.ready && c.args[0] == "hench" {
		dir, err = l.copyWithSlots(ctx, origin, command{args: c.args})
	} else {
		dir, err = l.freshCopy(ctx, origin, c.args[0])
	}
	if err != nil {
		return 0, err
	}
	if c.args[0] == "hench" { // The scenario read-large times the first indexing.
		if _, err := l.output(ctx, dir, "hench", "context", "work"); err != nil {
			return 0, err
		}
	}
	_, took, err := l.run(ctx, dir, c)
	if err != nil {
		return 0, err
	}

	withFirst := strconv.Itoa(s.commits + 1) // The origin has one commit.
	for _, check := range []struct {
		what, want string
		args       []string
	}{
		{"commits", withFirst, []string{"git", "rev-list", "--count", "HEAD"}},
		{"commits of the agent's file", withFirst, []string{"git", "rev-list", "--count", "HEAD", "--", "work.txt"}},
		{"uncommitted changes", "", []string{"git", "status", "--porcelain"}},
	} {
		got, err := l.output(ctx, dir, check.args...)
		if err != nil {
			return 0, err
		}
		if got != check.want {
			return 0, fmt.Errorf("%s after %s: got %q, want %q", check.what, c.args[0], got, check.want)
		}
	}
	return took, nil
}
