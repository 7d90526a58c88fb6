package report

import (
	"context"
	"slices"
	"strings"

	"hench/internal/core"
	"hench/internal/git"
)

// completeLabels fills in the labels that the journal lacks, since the labels
// decide the commits' order.
func (rd Reader) completeLabels(ctx context.Context, landed []*Commit) {
	for _, c := range landed {
		if c.Proof != "" {
			continue
		}
		// A crash came between the commit and the journal's line about it.
		if found, _ := rd.Repo.Log(ctx, git.Range{From: git.Hash(c.Hash), Max: 1}); len(found) > 0 { // The commit may have been pruned.
			c.readTrailers(found[0].Message)
		}
	}
	rd.findReviews(slices.DeleteFunc(slices.Clone(landed), func(c *Commit) bool { return !c.UnreviewedTests() }))
}

// readTrailers takes the labels from a commit's message. If the commit already
// has evidence with the same word, that is kept, since it has more detail.
func (c *Commit) readTrailers(message string) {
	_, trailers, _ := strings.Cut(message[max(0, strings.LastIndex(message, "\n\n")):], "\n\n")
	c.Proof = core.Tested
	var evidence *core.Evidence
	for line := range strings.Lines(trailers) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ": "); key {
		case "Hench-Gate":
			c.Proof = core.Proof(value)
		case "Hench-Evidence":
			evidence = parseEvidence(value)
		}
	}
	if evidence == nil || evidence.Word != c.Word() {
		c.Evidence = evidence
	}
}

// parseEvidence reads what [core.Evidence.String] writes.
func parseEvidence(text string) *core.Evidence {
	word, gist, hasGist := strings.Cut(text, " (")
	gist = strings.TrimSuffix(gist, ")")
	evidence := &core.Evidence{Word: core.EvidenceWord(word)}
	if hasGist && evidence.Word == core.NewTest {
		evidence.NewTests = []core.FailedTest{{Name: gist, Failed: core.SomeOtherWay}}
	} else if hasGist {
		evidence.Why = []string{gist}
	}
	return evidence
}
