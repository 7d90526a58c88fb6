package settings

import (
	"strings"
	"testing"
)

func TestABlockThatFailsRexsValidatorIsRefusedWhole(t *testing.T) {
	long := `{"contextNotes": "` + strings.Repeat("é", 4097) + `"}`
	for text, want := range map[string]string{
		`{"tier": "heavy", "model": "opus"}`:      "run.model is not a setting",
		`{"tier": "huge"}`:                        "run.tier must be one of",
		`{"models": {"clod": "x"}}`:               "run.models.clod names no vendor",
		`{"reviewModels": {"claude": ""}}`:        "run.reviewModels.claude must be",
		`{"permissionMode": "bypassPermissions"}`: "run.permissionMode",
		`{"review": "true"}`:                      "run.review must be true or false",
		`{"review": null}`:                        "run.review must be true or false",
		`{"maxTurns": 501}`:                       "run.maxTurns",
		`{"tokenBudget": 1.5}`:                    "run.tokenBudget",
		long:                                      "run.contextNotes",
		`[]`:                                      "must be an object",
		`{tier: heavy}`:                           "not JSON",
	} {
		if block, err := ParseRunBlock([]byte(text)); block != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, %v; want %q", text, block, err, want)
		}
	}
}

func TestBlocksAsTheyAreSaved(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "null": "", "{ }": "", `{"models": {}}`: "",
		`{"review": false, "tokenBudget": 0, "models": {}}`: `{"review":false,"tokenBudget":0}`,
		`{"contextNotes": "a \u003c b & é"}`:                `{"contextNotes":"a < b & é"}`,
	} {
		if got, err := CleanRunBlock([]byte(text)); string(got) != want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func FuzzRunBlock(f *testing.F) {
	f.Add(`{"tier":"heavy","models":{"codex":"x"},"review":false,"maxTurns":1e2,"contextNotes":"a\nb"}`)
	f.Fuzz(func(t *testing.T, text string) {
		saved, _ := CleanRunBlock([]byte(strings.ToValidUTF8(text, "")))
		if again, err := CleanRunBlock(saved); err != nil || string(again) != string(saved) {
			t.Errorf("%s reads back as %s, %v", saved, again, err)
		}
	})
}
