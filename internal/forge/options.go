package forge

import (
	"net/url"
	"time"
)

// Options says which repo a Forge is for, and how it is reached.
type Options struct {
	// Site is the forge's own page, such as https://github.com or https://example.com/gitea.
	Site        *url.URL
	Owner, Name string
	Token       string
	// CacheDir keeps the forge's replies from run to run. If it is empty, they
	// are kept in memory.
	CacheDir string
	// OnWait, if set, is told when a call waits for the forge's limit.
	OnWait func(until time.Time)
}
