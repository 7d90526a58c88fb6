package slot

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A line that a crash has cut short does not hide the last whole line of a recovery file.
func FuzzReadLastLine(f *testing.F) {
	f.Add("{\"old\": 1}\n", "value\n", `"cut sho`)
	path := filepath.Join(f.TempDir(), "recovery")
	f.Fuzz(func(t *testing.T, earlier, want, torn string) {
		want = strings.ToValidUTF8(want, "")
		line, _ := json.Marshal(want) // a string always encodes
		if err := os.WriteFile(path, []byte(earlier+"\n"+string(line)+"\n"+strings.ReplaceAll(torn, "\n", "")), 0o600); err != nil {
			t.Fatal(err)
		}
		var got string
		if found, err := ReadLastLine(path, &got); !found || err != nil || got != want {
			t.Errorf("got %q, %t, %v; want %q", got, found, err, want)
		}
	})
}
