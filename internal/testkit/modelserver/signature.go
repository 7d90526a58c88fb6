package modelserver

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash"
	"strings"

	"github.com/tidwall/gjson"
)

// signer binds thinking blocks to a conversation, as Anthropic's current models do. A signature covers the
// system prompt, the tools and the blocks before its own, less their cache marks, and names the thinking
// block before it. So thinking may be left out at the start or the end, but not moved or left out in between.
type signer struct {
	prefix   hash.Hash
	previous string // the sum of the last thinking block
}

// readSignatures returns a signer that has seen the whole request, and the first fault in its thinking blocks.
func readSignatures(body gjson.Result) (s *signer, err error) {
	s = &signer{prefix: sha256.New()}
	for _, block := range append(body.Get("system").Array(), body.Get("tools").Array()...) {
		s.add(block.Raw)
	}
	for i, m := range body.Get("messages").Array() {
		for j, block := range m.Get("content").Array() {
			if !isThinking(block) {
				s.add(block.Raw)
				continue
			}
			first := s.previous == ""
			signature := s.sign(block.Get("thinking").Str)
			given := cmp.Or(block.Get("signature").Str, block.Get("data").Str)
			err = cmp.Or(err,
				demand(given == signature || (first && strings.HasPrefix(given, signature)),
					"messages.%d.content.%d: Invalid `signature` in `thinking` block: what comes before it has changed", i, j),
				demand(!block.Get("cache_control").Exists(), "messages.%d.content.%d.cache_control: not permitted here", i, j))
		}
	}
	return s, err
}

func isThinking(block gjson.Result) bool {
	return strings.HasSuffix(block.Get("type").Str, "thinking")
}

// add hashes a block that is not thinking. The order of its fields does not
// matter.
func (s *signer) add(block string) {
	var value any
	_ = json.Unmarshal([]byte(block), &value) // A call that was cut off is not JSON, and nothing follows it.
	if fields, ok := value.(map[string]any); ok {
		delete(fields, "cache_control")
	}
	s.prefix.Write([]byte(toJSON(value)))
}

// sign hashes the next thinking block, and returns its signature.
func (s *signer) sign(thinking string) string {
	sum := fmt.Sprintf("%.8x", sha256.Sum256(s.prefix.Sum([]byte(thinking))))
	signature := sum + "/" + s.previous
	s.previous = sum
	return signature
}
