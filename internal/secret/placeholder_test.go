package secret

import "testing"

func TestPlaceholders(t *testing.T) {
	for value, want := range map[string]bool{
		"your-api-key-here": true, "<YOUR_TOKEN>": true, "change-me-in-production": true, "sk_test_xxxxxxxxxxxxxxxxxxxx": true,
		"dev-secret-key": true, "password123": true,

		"sk_test_4eC39HqLy": false, "8f14e45f-ceea-467f": false, "secret-83749201": false, "correct-horse-battery": false,
		"example-Zk3mQ9vB7xT2pL8wR4": false, "123-456-789": false, "!@#$%^&*": false,
	} {
		if got := isPlaceholder(value); got != want {
			t.Errorf("%q: got %t", value, got)
		}
	}
}
