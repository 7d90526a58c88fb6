package secret

import "testing"

func TestInLine(t *testing.T) {
	for line, want := range map[string]bool{
		`client := New("made-up-a1B2c3D4e5F6g7H8i9")`: true,
		`db_password: correcthorse`:                   true,
		`"apiKey": "not-a-real-one",`:                 true,
		`url = postgres://app:letmein@db/app`:         true,
		`token := lexer.Next()`:                       false,
		`password = os.environ.get("PASSWORD")`:       false,
		`func encodeAsUnpaddedBase64(key string) {`:   false,
		`see https://example.com:8080/docs`:           false,
		`const max = 18446744073709551615`:            false,
	} {
		if got := InLine(line); got != want {
			t.Errorf("InLine(%q) = %v", line, got)
		}
	}
}
