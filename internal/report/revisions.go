package report

import (
	"context"
	"slices"
	"strings"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/shell"
	"hench/internal/ui"
)

func (rd Reader) findRevisions(ctx context.Context, landed []*Commit) {
	oldest := slices.MinFunc(landed, func(a, b *Commit) int { return a.Time.Compare(b.Time) })
	span := git.Range{From: "HEAD", Merged: true, Not: []git.Hash{git.Hash(oldest.Hash)}, Grep: core.RevisesTrailer, Max: maxListed}
	revisions, _ := rd.Repo.Log(ctx, span) // The oldest commit may have been pruned.
	for _, revision := range slices.Backward(revisions) {
		for _, c := range landed {
			if strings.Contains(revision.Message, "\n"+core.RevisesTrailer+c.Hash) {
				c.RevisedBy = append(c.RevisedBy, string(revision.Hash))
			}
		}
	}
}

// revisionNeeds lists the commits whose latest revision got stuck. No backlog
// tracks revisions.
func revisionNeeds(runs []*Run) []Need {
	var needs []Need
	for _, run := range runs {
		commit := run.reading.Revises
		if commit == "" {
			continue
		}
		needs = slices.DeleteFunc(needs, func(n Need) bool { return n.Commit == commit })
		for _, stuck := range run.reading.Stuck {
			needs = append(needs, Need{
				Kind: Stuck, Commit: commit, Title: stuck.Title, Text: "The last attempt: " + ui.Outcome(stuck.Outcome) + ".", Digest: stuck.Digest,
				Commands: []string{shell.Join("hench", "show", ui.ShortID(stuck.Attempt)), ui.HowToRevise(commit)},
			})
		}
	}
	return needs
}
