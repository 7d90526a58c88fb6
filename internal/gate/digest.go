package gate

import (
	"bytes"
	"slices"
	"strings"

	"hench/internal/gate/runner"
)

// digestLimit is the largest size of a digest, in bytes.
const digestLimit = 8000

// Digest reduces test output of any size to the reasons for its failure, in bounded memory.
// The zero value is ready to use. It is not safe for concurrent use.
type Digest struct {
	partial partialLine
	count   int        // of finished lines
	recent  [40]string // indexed by line number, in a ring

	whole    []byte // all of the output, until it is too long
	tooLong  bool
	sawTests bool
	tally    runner.Tally

	open *block // the block that the next line may belong to

	// Blocks are kept in three lists, the most reliable first, so that a noisy log cannot crowd out a real cause.
	causes, assertions, suspects blocks

	goLogs    goTestLogs
	failures  failureList
	summaries excerpt
	passes    excerpt
}

// Write adds output to the digest. It never fails.
func (d *Digest) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		piece, after, finished := bytes.Cut(rest, []byte{'\n'})
		rest = after
		if finished && d.partial.size == 0 && len(piece) <= partialHead {
			d.addLine(clean(string(piece)))
			continue
		}
		d.partial.add(piece)
		if finished {
			d.addLine(d.partial.text())
			d.partial.reset()
		}
	}
	return len(p), nil
}

func (d *Digest) addLine(text string) {
	d.tooLong = d.tooLong || len(d.whole)+len(text) >= digestLimit
	if !d.tooLong {
		d.whole = append(append(d.whole, text...), '\n')
	}
	l := line{number: d.count + 1, text: clip(text)}
	d.sortLine(l)
	d.count++
	d.recent[d.count%len(d.recent)] = l.text
}

// sortLine files a line under every heading where it belongs.
func (d *Digest) sortLine(l line) {
	d.tally.Add(l.text)
	c := runner.Classify(l.text)
	if d.open != nil && !d.open.take(l, c) {
		d.open.list.add(d.open)
		d.open = nil
	}
	d.causes.addLines(d.goLogs.follow(l))

	switch c.Role {
	case runner.Failure:
		d.failures.add(l)
	case runner.Summary:
		d.summaries.add(l, 0, summaryLimit)
	case runner.SuitePassed:
		d.passes.add(l, passesLimit, 0)
	case runner.Noise, runner.TestPassed, runner.Cause, runner.Assertion, runner.Suspect:
	}
	d.sawTests = d.sawTests || c.Role == runner.Failure || c.Role == runner.Summary

	if d.open == nil && c.Extent != runner.NoBlock {
		if list := d.blocksOf(c.Role); list.wants(shapeOf(l.text)) {
			d.open = openBlock(list, d.finished(c.Before), l, c)
		}
	}
}

func (d *Digest) blocksOf(r runner.Role) *blocks {
	switch r {
	case runner.Assertion:
		return &d.assertions
	case runner.Suspect:
		return &d.suspects
	default:
		return &d.causes
	}
}

// finished returns up to n of the latest finished lines.
func (d *Digest) finished(n int) []line {
	var lines []line
	for number := max(d.count-n, 0) + 1; number <= d.count; number++ {
		lines = append(lines, line{number: number, text: d.recent[number%len(d.recent)]})
	}
	return lines
}

// last returns up to n of the latest finished lines, and the unfinished line if there is one.
func (d *Digest) last(n int) []line {
	if text := d.partial.text(); text != "" {
		return append(d.finished(n), line{number: d.count + 1, text: clip(text)})
	}
	return d.finished(n)
}

// String returns the digest of the output so far: valid UTF-8 with no escape codes.
// Short output is given whole. Longer output is given cause first, under headings.
func (d *Digest) String() string {
	if unfinished := d.partial.text(); !d.tooLong && len(d.whole)+len(unfinished) <= digestLimit {
		return strings.Trim(string(d.whole)+unfinished, "\n")
	}
	return d.report()
}

// failureList keeps the first lines that name a failure, and counts the rest.
type failureList struct {
	excerpt
	leftOut int
}

func (f *failureList) add(l line) {
	if !f.headFull && !slices.ContainsFunc(f.head, func(kept line) bool { return kept.text == l.text }) {
		f.excerpt.add(l, failuresLimit, 0)
	}
	if f.headFull {
		f.leftOut++
	}
}
