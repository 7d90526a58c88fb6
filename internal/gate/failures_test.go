package gate

import (
	"testing"

	"hench/internal/gate/runner"
)

func TestAPackageThatNoLongerBuildsIsANewFailure(t *testing.T) {
	const start = "--- FAIL: TestX (0.00s)\nFAIL\nFAIL\tcalc\t0.012s\n"
	if !FailsAs("--- FAIL: TestX (0.01s)\nFAIL\nFAIL\tcalc\t0.5s\n", start) {
		t.Error("the same failure was taken for a new one")
	}
	if FailsAs(start+"FAIL\tcalc/b [build failed]\n", start) {
		t.Error("the broken package was missed")
	}
}

func TestTestsThatShareANameAreCounted(t *testing.T) {
	run := func(statuses ...runner.Status) (tests Tests) {
		for _, status := range statuses {
			tests.Results = append(tests.Results, runner.Result{Name: "works", Status: status})
		}
		return tests
	}
	before := run(runner.Failed, runner.Passed)
	if got := run(runner.Failed, runner.Failed).NewFailures(before); len(got) != 1 {
		t.Errorf("new failures: %v", got)
	}
	if got := before.MissingFrom(run(runner.Failed)); len(got) != 1 {
		t.Errorf("missing: %v", got)
	}
}
