package settings

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
)

// edit makes a change, "KEY VALUE" or "KEY" to unset it, and returns a file as that leaves it.
func edit(t *testing.T, name, text, change string) (string, error) {
	t.Helper()
	dir := load(t, map[string]string{name: text}).dir
	editor := Edit(LayoutAt(dir))
	word, typed, isSet := strings.Cut(change, " ")
	key, err := LookUp(word)
	if !isSet {
		_, err = editor.Unset(key, false)
	} else if err == nil {
		if typed, err = key.Parse(typed); err == nil {
			_, err = editor.Set(key, typed, false)
		}
	}
	if saveErr := editor.Save(); saveErr != nil {
		t.Fatal(saveErr)
	}
	data, _ := os.ReadFile(filepath.Join(dir, name))
	return string(data), err
}

func checkEdits(t *testing.T, name string, edits [][3]string) {
	t.Helper()
	for _, e := range edits {
		if got, err := edit(t, name, e[0], e[1]); got != e[2] || err != nil {
			t.Errorf("%s on %q:\n got %q, %v\nwant %q", e[1], e[0], got, err, e[2])
		}
	}
}

func TestAnEditKeepsTheRestOfTheFile(t *testing.T) {
	checkEdits(t, projectFile, [][3]string{
		{"", "maxTurns 9", "{\n  \"maxTurns\": 9\n}\n"},
		{"\ufeff{\r\n\t\"z\" : 1.50,\r\n\t\"maxTurns\" :  3\r\n}", "hench.maxTurns 9", "\ufeff{\r\n\t\"z\" : 1.50,\r\n\t\"maxTurns\" :  9\r\n}"},
		{"\ufeff{\r\n\t\"z\" : \"\\u00e9\"\r\n}", "review.mode PAIR", "\ufeff{\r\n\t\"z\" : \"\\u00e9\",\r\n\t\"review\" : {\r\n\t\t\"mode\": \"pair\"\r\n\t}\r\n}"},
		{"{\n    \"retry\": { }\n}\n", "retry.baseDelayMs 5s", "{\n    \"retry\": {\n        \"baseDelayMs\": 5000\n    }\n}\n"},
		{`{"z":1}`, "guard.allowedCommands make, docker compose", `{"z":1,"guard":{"allowedCommands":["make","docker compose"]}}`},
		{`{"z":1}`, "fullTestCommand [ -e a ] && make <in", `{"z":1,"fullTestCommand":"[ -e a ] && make <in"}`},
		{`{"z":1}`, "fullTestCommand true", `{"z":1,"fullTestCommand":"true"}`},
		{`{"z":1}`, `agent ["claude", "exec:a,b"]`, `{"z":1,"agent":["claude","exec:a,b"]}`},
		{`{"z":1}`, "autoCommit true", `{"z":1,"autoCommit":true}`},
		{`{"z":1}`, "commitMessage.preset conventional", `{"z":1,"commitMessage":{"preset":"conventional"}}`},
		{`{"z":1}`, `prices.gpt-5.5 {"input": 1, "output": 2}`, `{"z":1,"prices":{"gpt-5.5":{"input":1,"output":2,"cacheRead":1,"cacheWrite":1}}}`},
		{`{"agentModel": {"pi": "a"}}`, "agentModel.claude opus", `{"agentModel": {"pi": "a","claude": "opus"}}`},
		{`{"sandbox":{"mode":true}}`, "sandbox.mode off", `{"sandbox":{"mode":"off"}}`},
		{`{"review":{"mode":"off"},"rounds":"}"}`, "review.rounds 2", `{"review":{"mode":"off","rounds":2},"rounds":"}"}`},
		{`{"review":{"rounds":1},"z":{}}`, "review.rounds", `{"z":{}}`},
		{`{"review.rounds": 1}`, "review.rounds 2", `{"review.rounds": 2}`},
		{`{"maxTurns": 1, "maxTurns": 2}`, "maxTurns 3", `{"maxTurns": 1, "maxTurns": 3}`},
		{"{\n  \"maxTurns\": 1,\n  \"z\": 2,\n  \"maxTurns\": 2\n}\n", "maxTurns", "{\n  \"z\": 2\n}\n"},
		{`{"z": 1, "commitMessage": {"preset": "conventional"}}`, "commitMessage.preset", `{"z": 1}`},
	})
}

func TestAnEditKeepsTheFilesOwnSpelling(t *testing.T) {
	checkEdits(t, projectFile, [][3]string{
		{`{"fullTestTimeoutMs": 1}`, "gateTimeout 2m", `{"fullTestTimeoutMs": 120000}`},
		{`{"gateTimeout": "1m"}`, "fullTestTimeoutMs 5000", `{"gateTimeout": "5000ms"}`},
	})
	checkEdits(t, sharedFile, [][3]string{
		{`{"claude": {"model": "a"}}`, "llm.claude.model b", `{"claude": {"model": "b"}}`},
		{`{"hench": {"maxTurns": 1}}`, "maxTurns 2", `{"hench": {"maxTurns": 2}}`},
		{`{"rex":{}}`, "llm.routes.agent.execute heavy", `{"rex":{},"llm":{"routes":{"agent.execute":"heavy"}}}`},
	})
}

func TestAnEditNeverChangesWhatMaxTokensMeans(t *testing.T) {
	checkEdits(t, projectFile, [][3]string{
		{`{"z":1}`, "maxTokens 5", `{"z":1,"maxTokens":5}`},
		{`{"maxTokens":9}`, "tokenBudget 5", `{"maxTokens":5}`},
		{`{"maxTokens":9,"tokenBudget":0}`, "maxTokens 5", `{"maxTokens":9,"tokenBudget":5}`},
		{`{"maxTokens":9,"rexDir":".rex"}`, "maxTokens 5", `{"maxTokens":9,"rexDir":".rex","tokenBudget":5}`},
		{`{"maxTokens":9,"rexDir":".rex"}`, "maxReplyTokens 5", `{"maxTokens":5,"rexDir":".rex"}`},
		{`{"maxTokens":9,"tokenBudget":7}`, "maxTokens", `{"maxReplyTokens":9}`},
		{`{"maxTokens":9}`, "rexDir .rex", `{"rexDir":".rex","tokenBudget":9}`},
	})
}

func TestAnEditMendsAFileWithABadValue(t *testing.T) {
	checkEdits(t, projectFile, [][3]string{
		{`{"maxTurns":"many","provider":7}`, "maxTurns 5", `{"maxTurns":5,"provider":7}`},
		{`{"retry":3}`, "retry.maxRetries 3", `{"retry":{"maxRetries":3}}`},
		{`{"z":1,"maxTurn":3}`, "maxTurn", `{"z":1}`},
	})
}

func TestRefusedEditsChangeNothing(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("{}")
	for _, e := range [][3]string{
		{"{}", "maxTurns 0", "expected a whole number"},
		{"{}", "maxTurn 3", `Did you mean "maxTurns"?`},
		{"{}", "guard 3", "is a group"},
		{"{}", "gateTimeout 30", "with its unit"},
		{"{}", "testGate.protect a,b[", "not a glob"},
		{"{}", "guard.allowedCommands [make]", "starts like JSON"},
		{"{}", "agentModel.clod opus", "Invalid agent name"},
		{"{}", "agentModel opus", "expected an object"},
		{"{}", "agentArgsOverride.claude --verbose", "is managed by"},
		{"{\n,}", "maxTurns 3", projectFile + ":2: "},
		{"[]", "maxTurns 3", "expected keys"},
		{wide, "maxTurns 3", "not UTF-8"},
	} {
		if got, err := edit(t, projectFile, e[0], e[1]); got != e[0] || err == nil || !strings.Contains(err.Error(), e[2]) {
			t.Errorf("%s on %q: got %q, %v; want %q", e[1], e[0], got, err, e[2])
		}
	}
}

func TestEveryValueThatIsShownCanBeSetAgain(t *testing.T) {
	for _, entry := range Defaults().Entries("") {
		if entry.Text() == "" {
			continue
		}
		key, _ := LookUp(entry.Key)
		if got, err := key.Parse(entry.Text()); got != string(entry.Value) || err != nil {
			t.Errorf("%s: %s becomes %s, %v", entry.Key, entry.Value, got, err)
		}
	}
}

func TestBuiltInTemplatesSetOnlyKnownKeys(t *testing.T) {
	for _, template := range builtInTemplates() {
		assignments, skipped, err := template.Assignments()
		if !json.Valid(template.Config) || len(assignments) == 0 || skipped != nil || err != nil {
			t.Errorf("%s: got %v, %q, %v", template.ID, assignments, skipped, err)
		}
	}
}

func FuzzJSONEdits(f *testing.F) {
	for _, seed := range []string{sampleJSON, "{}", `{"a":{},"b":1}`, `{"a":{"b":1,"c":[{}]},"a.b":2,"a":null}`, " {\r\n\t\"a\" : { }\r\n}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !json.Valid([]byte(text)) || !gjson.Parse(text).IsObject() {
			return
		}
		path, other := []string{"a", "b"}, []string{"agent"}
		set := rootObject(text).set(path, "7")
		if !json.Valid([]byte(set)) || rootObject(set).get(path) != "7" {
			t.Fatalf("setting gives %q", set)
		}
		var decoded map[string]any // by another reader than the editor's
		if json.Unmarshal([]byte(set), &decoded) == nil {
			if a, _ := decoded["a"].(map[string]any); a["b"] != 7.0 && decoded["a.b"] != 7.0 {
				t.Fatalf("setting gives %q", set)
			}
		}
		removed := rootObject(set).remove(path)
		if !json.Valid([]byte(removed)) || rootObject(removed).get(path) != "" || rootObject(removed).get(other) != rootObject(text).get(other) {
			t.Fatalf("removing gives %q", removed)
		}
	})
}

func TestASnapshotHoldsNoPrivateSetting(t *testing.T) {
	layout := LayoutAt(load(t, map[string]string{".n-dx.local.json": `{"hench":{"maxTurns":7,"notify":{"webhook":"https://example.com/made-up"}}}`}).dir)
	s := Defaults()
	if err := s.Load(layout, func(string) bool { return false }, func(string) {}); err != nil || s.NotifyWebhook == "" {
		t.Fatalf("the webhook is not loaded: %v", err)
	}
	if got := gjson.GetBytes(s.Snapshot(layout), "@ugly").Raw; got != `{"maxTurns":7}` {
		t.Errorf("got %s", got)
	}
}
