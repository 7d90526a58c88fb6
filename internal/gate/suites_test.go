package gate

import (
	"slices"
	"strings"
	"testing"
)

func readSuites(output string, chunkSize int) (selected, failed []string) {
	var s suiteLines
	for chunk := range slices.Chunk([]byte(output), chunkSize) {
		_, _ = s.Write(chunk)
	}
	s.read(s.tail)
	return s.selected, s.failed
}

func TestSuiteLines(t *testing.T) {
	const selected, failed = "test-gate: selected-suites=", "test-gate: failed-suites="
	for name, tt := range map[string]struct{ output, selected, failed string }{
		"none":                       {"ok\n", "", ""},
		"the last of each kind":      {failed + "a\n" + selected + "a,b\n" + failed + "b\n", "a b", "b"},
		"an empty list counts":       {failed + "a\n" + failed + "\n", "", ""},
		"spaces, colour and CRLF":    {"  \x1b[31m" + failed + " a, ,b\x1b[0m\r\n", "", "a b"},
		"after a progress bar":       {"50%\r" + failed + "a\n", "", "a"},
		"with no newline":            {selected + "a", "a", ""},
		"between long lines":         {strings.Repeat("x", 50_000) + "\n" + failed + "a\n" + strings.Repeat("y", 50_000), "", "a"},
		"a mention is not a line":    {"+ echo " + failed + "a\nfailed-suites=b " + failed + "\n", "", ""},
		"a cut list is not the list": {failed + strings.Repeat("suite,", 5000) + "\n", "", ""},
	} {
		for _, size := range []int{1, 7, 1 << 20} {
			selected, failed := readSuites(tt.output, size)
			if strings.Join(selected, " ") != tt.selected || strings.Join(failed, " ") != tt.failed {
				t.Errorf("%s, in chunks of %d: selected %.99q and failed %.99q", name, size, selected, failed)
			}
		}
	}
}

func TestRerunTakesOnlySafeLabels(t *testing.T) {
	if got, _ := Rerun("run {suites} # {suites}", []string{"@shop/web", "a_1.b-c"}); got != "run @shop/web,a_1.b-c # @shop/web,a_1.b-c" {
		t.Errorf("got %q", got)
	}
	for _, label := range []string{"a b", "a;b", "$a", "`a`", "a'", "*", "~", "--list", "a>b", "é"} {
		if got, whyNot := Rerun("run {suites}", []string{"fine", label}); got != "" || !strings.Contains(whyNot, "unsafe") {
			t.Errorf("%q: got %q, %q", label, got, whyNot)
		}
	}
}

func FuzzSuiteLines(f *testing.F) {
	f.Add("x\ntest-gate: selected-suites=a,b\r\n\x1b[1mtest-gate: failed-suites=b", uint8(3))
	f.Fuzz(func(t *testing.T, output string, chunkSize uint8) {
		wantSelected, want := readSuites(output, len(output)+1)
		selected, failed := readSuites(output, 1+int(chunkSize))
		if !slices.Equal(selected, wantSelected) || !slices.Equal(failed, want) {
			t.Errorf("in chunks %q and %q, whole %q and %q", selected, failed, wantSelected, want)
		}
		if command, _ := Rerun("run {suites}", failed); command != "" && !slices.Equal(Programs(command), []string{"run"}) {
			t.Errorf("%q runs more than the template", command)
		}
	})
}
