package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
)

// commit is one change of the repo's history.
type commit struct {
	Hash    string `json:"hash"`
	Parent  string `json:"parent"`
	Subject string `json:"subject"`
}

// replayer replays the commits of one repo.
type replayer struct {
	opts    options
	store   store
	labeler *labeler
	hench   *hench // nil with -reference-only
}

// replayAll replays the commits that opts names, and prints a line for each.
func replayAll(ctx context.Context, opts options, out io.Writer) ([]result, error) {
	lab, err := newLab(ctx, opts.repo, opts.keep)
	if err != nil {
		return nil, fmt.Errorf("make the scratch folder: %w", err)
	}
	defer lab.remove(lab.root)
	if opts.keep {
		fmt.Fprintln(out, "The scratch folders are in", lab.root)
	}
	commits, err := listCommits(ctx, lab.shell(lab.repo), opts)
	if err != nil {
		return nil, fmt.Errorf("list the commits: %w", err)
	}

	r := replayer{opts: opts, store: store(opts.results)}
	if r.store == "" {
		r.store = store(filepath.Join(lab.root, "results"))
	}
	if r.labeler, err = newLabeler(ctx, lab, r.store, opts); err != nil {
		return nil, fmt.Errorf("clone the repo: %w", err)
	}
	if !opts.referenceOnly {
		if r.hench, err = newHench(ctx, lab, opts); err != nil {
			return nil, err
		}
	}

	var results []result
	for _, c := range commits {
		res, err := r.replay(ctx, c)
		if err != nil {
			return nil, fmt.Errorf("commit %.8s: %w", c.Hash, err)
		}
		if opts.reverse && !res.Reversed {
			continue
		}
		fmt.Fprintln(out, res)
		results = append(results, res)
	}
	return results, nil
}

func (r replayer) replay(ctx context.Context, c commit) (result, error) {
	ref, err := r.labeler.label(ctx, c)
	if err != nil {
		return result{}, fmt.Errorf("find the reference: %w", err)
	}
	res := result{Repo: filepath.Base(r.labeler.lab.repo), Commit: c, Reference: ref}
	work := task{start: c.Parent, end: c.Hash, title: c.Subject, review: accept}
	if r.opts.reverse {
		if ref.Label != newTest {
			return res, nil
		}
		res.Reversed = true
		work = task{start: c.Hash, end: c.Parent, title: "Simplify the code", review: refuse}
	}

	var last result
	if _, err := r.store.load(res.name(), &last); err != nil {
		return result{}, err
	}
	res.Run = last.Run
	settled := r.opts.disagreed && res.Run != nil && len(res.misses()) == 0
	switch {
	case ref.Label == passedOver:
		res.Run = nil
	case r.hench != nil && !settled:
		var log string
		if res.Run, log, err = r.hench.run(ctx, work); err != nil {
			return result{}, fmt.Errorf("run hench: %w", err)
		}
		if err := r.store.saveLog(res.name(), log); err != nil {
			return result{}, err
		}
	}
	return res, r.store.save(res.name(), res)
}

// listCommits returns the commits that opts names, without merges and root
// commits.
func listCommits(ctx context.Context, repo shell, opts options) ([]commit, error) {
	args := []string{"log", "--min-parents=1", "--max-parents=1", "--no-show-signature", "--format=%H %P %s"}
	if len(opts.args) > 0 {
		args = append(append(args, "--no-walk=unsorted"), opts.args...)
	} else {
		args = append(args, "--reverse", "-n", strconv.Itoa(opts.last), opts.from)
	}
	listed, err := repo.git(ctx, append(args, "--")...)
	if err != nil {
		return nil, err
	}
	var commits []commit
	for line := range strings.Lines(listed) {
		var c commit
		c.Hash, line, _ = strings.Cut(strings.TrimSpace(line), " ")
		c.Parent, c.Subject, _ = strings.Cut(line, " ")
		commits = append(commits, c)
	}
	if len(commits) == 0 {
		return nil, errors.New("none has exactly one parent")
	}
	return commits, nil
}
