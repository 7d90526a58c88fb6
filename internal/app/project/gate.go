package project

import (
	"context"

	"hench/internal/gate"
)

// DetectGate returns the command that tests the project as it is committed, or "" if it has none.
func (p *Project) DetectGate(ctx context.Context) string {
	var tracked []string
	if p.Repo != nil {
		tracked, _ = p.Repo.FilesInTree(ctx, "HEAD", p.Prefix) // with no commit, Detect looks at the files in the project's folder
	}
	return gate.Detect(p.Layout.Root, tracked)
}
