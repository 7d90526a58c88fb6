package remote

import (
	"context"
	"fmt"
	"time"

	"hench/internal/forge"
	"hench/internal/forge/gitea"
	"hench/internal/forge/github"
)

// Open opens a place that [Identify] has returned. It makes no request. The last two arguments are as in [forge.Options].
func Open(ctx context.Context, place Place, tokens Tokens, cacheDir string, onWait func(until time.Time)) (forge.Forge, error) {
	token, err := tokens.For(ctx, place)
	if err != nil {
		return nil, err
	}
	opts := forge.Options{Site: place.Site, Owner: place.Owner, Name: place.Name, Token: token, CacheDir: cacheDir, OnWait: onWait}
	switch place.Kind {
	case GitHub:
		return github.Open(opts)
	case Gitea:
		return gitea.Open(opts)
	}
	return nil, fmt.Errorf("%q is no kind of forge", place.Kind)
}
