package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hench/internal/core"
	"hench/internal/jsonedit"

	"github.com/tidwall/gjson"
)

// RunBlock is the settings that are saved on a task.
type RunBlock struct {
	Tier           string            `json:"tier,omitempty"`
	Models         map[string]string `json:"models,omitempty"`
	Provider       string            `json:"provider,omitempty"`
	PermissionMode string            `json:"permissionMode,omitempty"`
	Review         *bool             `json:"review,omitempty"`
	ReviewMode     string            `json:"reviewMode,omitempty"`
	ReviewVendor   string            `json:"reviewVendor,omitempty"`
	ReviewTier     string            `json:"reviewTier,omitempty"`
	ReviewModels   map[string]string `json:"reviewModels,omitempty"`
	ReviewOptional *bool             `json:"reviewOptional,omitempty"`
	SkipTestGate   *bool             `json:"skipTestGate,omitempty"`
	MaxTurns       *int64            `json:"maxTurns,omitempty"`
	TokenBudget    *int64            `json:"tokenBudget,omitempty"`
	ContextNotes   string            `json:"contextNotes,omitempty"`
}

// ParseRunBlock reads the settings that are saved on a task, and refuses unknown keys. It returns nil for no data, null or {}.
func ParseRunBlock(data []byte) (*RunBlock, error) {
	block := gjson.ParseBytes(data)
	switch {
	case len(data) > 0 && !gjson.ValidBytes(data):
		return nil, fmt.Errorf(`run is not JSON; write it as {"tier":"heavy"}`)
	case block.Type == gjson.Null:
		return nil, nil
	case !block.IsObject():
		return nil, fmt.Errorf("run must be an object")
	}

	b := &RunBlock{}
	readers := b.readers()
	var err error
	empty := true
	block.ForEach(func(key, value gjson.Result) bool {
		empty = false
		if read, known := readers[key.Str]; known {
			if err = read(value); err != nil {
				err = fmt.Errorf("run.%s%w", key.Str, err)
			}
		} else {
			err = fmt.Errorf("run.%s is not a setting that a task can save; those are %s", key.Str, strings.Join(slices.Sorted(maps.Keys(readers)), ", "))
		}
		return err == nil
	})
	if err != nil || empty {
		return nil, err
	}
	return b, nil
}

// CleanRunBlock checks a block and returns it as it is to be saved: compact, and empty if it sets nothing.
func CleanRunBlock(data []byte) (json.RawMessage, error) {
	block, err := ParseRunBlock(data)
	if block == nil {
		return nil, err
	}
	if text := jsonedit.Encode(block); text != "{}" {
		return json.RawMessage(text), nil
	}
	return nil, nil
}

// blockReader reads the value of one key. The text of its error is meant to follow the key's name.
type blockReader func(gjson.Result) error

func (b *RunBlock) readers() map[string]blockReader {
	return map[string]blockReader{
		"tier": oneOf(&b.Tier, core.Tiers()...), "reviewTier": oneOf(&b.ReviewTier, core.Tiers()...),
		"models": pins(&b.Models), "reviewModels": pins(&b.ReviewModels),
		"provider":       oneOf(&b.Provider, "cli", "api"),
		"permissionMode": oneOf(&b.PermissionMode, "default", "acceptEdits"),
		"review":         trueOrFalse(&b.Review), "reviewOptional": trueOrFalse(&b.ReviewOptional), "skipTestGate": trueOrFalse(&b.SkipTestGate),
		"reviewMode": oneOf(&b.ReviewMode, "off", "self", "pair"), "reviewVendor": oneOf(&b.ReviewVendor, Claude, Codex),
		"maxTurns": integer(&b.MaxTurns, 1, 500), "tokenBudget": integer(&b.TokenBudget, 0, maxExact),
		"contextNotes": func(v gjson.Result) error {
			b.ContextNotes = v.Str
			return unless(v.Type == gjson.String && len(v.Str) <= 8192, " must be text of at most 8,192 bytes")
		},
	}
}

func unless(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func oneOf(to *string, values ...string) blockReader {
	return func(v gjson.Result) error {
		*to = v.Str
		return unless(slices.Contains(values, v.Str), " must be one of %s", strings.Join(values, ", "))
	}
}

func trueOrFalse(to **bool) blockReader {
	return func(v gjson.Result) error {
		*to = new(v.Bool())
		return unless(v.IsBool(), " must be true or false")
	}
}

func integer(to **int64, least, most int64) blockReader {
	return func(v gjson.Result) error {
		n := v.Int()
		*to = &n
		return unless(v.Type == gjson.Number && float64(n) == v.Num && n >= least && n <= most, " must be a whole number from %d to %d", least, most)
	}
}

func pins(to *map[string]string) blockReader {
	return func(v gjson.Result) error {
		if !v.IsObject() {
			return errors.New(" must be an object with a model for each vendor")
		}
		*to = map[string]string{}
		for vendor, model := range v.Map() {
			if !slices.Contains(Vendors(), vendor) {
				return fmt.Errorf(".%s names no vendor; those are %s", vendor, strings.Join(Vendors(), ", "))
			}
			(*to)[vendor] = model.Str
			if strings.TrimSpace(model.Str) == "" || len(model.Str) > 256 {
				return fmt.Errorf(".%s must be a model's name of 1 to 256 bytes", vendor)
			}
		}
		return nil
	}
}
