package engine

import (
	"crypto/sha256"
	"encoding/hex"

	"hench/internal/agent"
	"hench/internal/core"
)

// refusalID sums up an error's text.
func refusalID(text string) core.RefusalID {
	sum := sha256.Sum256([]byte(agent.Gist(text)))
	return core.RefusalID(hex.EncodeToString(sum[:8]))
}
