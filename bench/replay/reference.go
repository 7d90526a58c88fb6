package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// label is the first word of the trailer Hench-Evidence.
type label string

const (
	changedTests label = "changed-tests"
	noCode       label = "no-code"
	newTest      label = "new-test"
	noNewTest    label = "no-new-test"
	unchecked    label = "unchecked"
	passedOver   label = "passed-over" // not a trailer's word: the commit cannot be replayed
)

// reference is the label that a commit should get.
type reference struct {
	Label label  `json:"label"`
	Why   string `json:"why,omitempty"`
	// InlineTests is set if tests inside source files changed, which hench may leave unchecked.
	InlineTests bool `json:"inlineTests,omitempty"`
	// CodeAndTests is set if both changed, so that tests have to be run for the label.
	CodeAndTests bool `json:"codeAndTests,omitempty"`
}

// labeler finds reference labels, in a clone of its own.
type labeler struct {
	lab     *lab
	clone   shell
	store   store
	test    string
	timeout time.Duration
}

func newLabeler(ctx context.Context, lab *lab, s store, opts options) (*labeler, error) {
	clone, err := lab.clone(ctx, filepath.Join(lab.root, "reference"))
	return &labeler{lab: lab, clone: clone, store: s, test: opts.test, timeout: opts.timeout}, err
}

func (l *labeler) label(ctx context.Context, c commit) (reference, error) {
	for _, revision := range []string{c.Parent, c.Hash} {
		failure, err := l.failure(ctx, revision, nil)
		if err != nil || failure != "" {
			return reference{Label: passedOver, Why: fmt.Sprintf("the tests fail on %.8s: %s", revision, failure)}, err
		}
	}
	changes, err := changedFiles(ctx, l.clone, c)
	if err != nil {
		return reference{}, err
	}
	if len(changes) == 0 {
		return reference{Label: passedOver, Why: "it changes no file"}, nil
	}
	var files []parts
	for _, f := range changes {
		files = append(files, takeApart(f, l.test))
	}
	ref, err := l.judge(ctx, c, files)
	ref.InlineTests = slices.ContainsFunc(files, func(p parts) bool {
		return roleOf(p.path) == code && (p.role == tests && p.testsChanged() || doctestsChanged(p.fileChange))
	})
	ref.CodeAndTests = changesCode(files) && slices.ContainsFunc(files, parts.testsChanged)
	return ref, err
}

// judge returns the first label that fits a commit. The tests pass on the
// commit and on its parent.
func (l *labeler) judge(ctx context.Context, c commit, files []parts) (reference, error) {
	if name := removedOrSkipped(files); name != "" {
		return reference{Label: changedTests, Why: "removed or skipped: " + name}, nil
	}
	if !changesCode(files) {
		if i := slices.IndexFunc(files, parts.rewritten); i >= 0 {
			return reference{Label: changedTests, Why: "rewritten with no code: " + files[i].path}, nil
		}
		return reference{Label: noCode}, nil
	}

	oldTests, newTests := map[string]version{}, map[string]version{}
	touchesOldTests := false
	for _, p := range files {
		if p.testsChanged() {
			oldTests[p.path] = p.withOldTests
			newTests[p.path] = p.withNewTests
			touchesOldTests = touchesOldTests || p.role == setUp || p.oldTests != ""
		}
	}
	if touchesOldTests {
		failure, err := l.failure(ctx, c.Hash, oldTests)
		if err != nil || failure != "" {
			return reference{Label: changedTests, Why: "the old tests fail on the new code: " + failure}, err
		}
	}
	failure, err := l.failure(ctx, c.Parent, newTests)
	if err != nil || failure != "" {
		return reference{Label: newTest, Why: "the new tests fail on the old code: " + failure}, err
	}
	return reference{Label: noNewTest}, nil
}

func changesCode(files []parts) bool {
	return slices.ContainsFunc(files, func(p parts) bool { return p.codeChanged })
}

// wholeRun is the verdict of the test command on one tree.
type wholeRun struct {
	Passed     bool  `json:"passed"`
	DurationMs int64 `json:"durationMs"`
}

// failure runs the test command on a revision with some files replaced, unless the store has that verdict.
// It returns the name of the log if the tests fail, and "" if they pass.
func (l *labeler) failure(ctx context.Context, revision string, replaced map[string]version) (string, error) {
	tree, err := makeTree(ctx, l.clone, revision, replaced)
	if err != nil {
		return "", err
	}
	name := fmt.Sprintf("runs/%.6x", sha256.Sum256([]byte(tree+l.test)))
	var verdict wholeRun
	known, err := l.store.load(name, &verdict)
	if err == nil && !known {
		verdict, err = l.runTests(ctx, tree, name)
	}
	if err != nil || verdict.Passed {
		return "", err
	}
	return name + ".log", nil
}

func (l *labeler) runTests(ctx context.Context, tree, name string) (wholeRun, error) {
	// Python reuses bytecode if its source has the same size and second, so all
	// build output but Cargo's is removed.
	prepare := fmt.Sprintf("git read-tree --reset -u %s && git clean -qffdx -e /target && %s", tree, l.lab.setUp())
	if _, err := l.clone.output(ctx, "sh", "-c", prepare); err != nil {
		return wholeRun{}, err
	}
	start := time.Now()
	passed, log, err := l.clone.try(ctx, l.timeout, "sh", "-c", l.test)
	if err != nil {
		return wholeRun{}, err
	}
	verdict := wholeRun{Passed: passed, DurationMs: time.Since(start).Milliseconds()}
	if err := l.store.saveLog(name, strings.ToValidUTF8(log, "?")); err != nil {
		return wholeRun{}, err
	}
	return verdict, l.store.save(name, verdict)
}
