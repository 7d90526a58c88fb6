package cli

import (
	"runtime/debug"
	"strings"
	"sync"
)

// release is the version that goreleaser sets through the linker.
var release string

var buildInfo = sync.OnceValue(func() *debug.BuildInfo {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info
	}
	return &debug.BuildInfo{}
})

// Version returns the release's version, or else the version that Go derived from the clone's tags.
func Version() string {
	if release != "" {
		return release
	}
	if number, ok := strings.CutPrefix(buildInfo().Main.Version, "v"); ok {
		return number
	}
	return "0.0.0-dev"
}

// commit returns the start of the hash of the commit that was built.
// It is "unknown" for a build outside a clone, or with -buildvcs=false.
func commit() string {
	for _, setting := range buildInfo().Settings {
		if setting.Key == "vcs.revision" {
			return setting.Value[:min(12, len(setting.Value))]
		}
	}
	return "unknown"
}
