package gate

import (
	"testing"
	"testing/fstest"

	"hench/internal/gate/runner"
)

func TestOnlyAnErrorInTheFilesIsCertain(t *testing.T) {
	const python, javascript = "ruff check . && isort --check . && pytest", "eslint . && jest"
	for name, c := range map[string]struct {
		gate, digest string
		want         bool
	}{
		"a compiler's error":      {"go test ./...", "cart.go:3:12: undefined: total\nFAIL\tshop [build failed]", true},
		"a linter's error":        {javascript, "  1:1  error  'a' is not defined\n\n✖ 1 problem (1 error, 0 warnings)", true},
		"a linter names the file": {python, "ERROR: /shop/src/cart.py Imports are incorrectly sorted", true},

		"a linter's warning before a failed test": {javascript, "✖ 1 problem (0 errors, 1 warning)\nFAIL test/cart.test.js", false},
		"a port is taken in the tests' set-up":    {python, "src/cart.py:4: in <module>\nE   OSError: [Errno 98] Address already in use", false},
		"the database is down":                    {python, "src/cart.py:4: in <module>\nE   OSError: [Errno 111] Connection refused", false},
		"the runner is missing":                   {python, "All checks passed!\nsh: 1: pytest: not found", false},
	} {
		if got := IsCertain(c.digest, runner.Read(fstest.MapFS{}, ".", c.gate), []string{"src/cart.py"}); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
