package report

import (
	"strings"
	"testing"
)

func TestAdmittedGaps(t *testing.T) {
	for summary, want := range map[string]string{
		"Added the export. The CSV criterion is NOT met, as there is no writer.": "The CSV criterion is NOT met, as there is no writer.",
		"Parses v1.2 headers. I couldn't get paging to work":                     "I couldn't get paging to work",
		"Done for files.\nFolders are left for later.":                           "Folders are left for later.",
		"Rejects expired coupons. I could not run the browser tests.":            "",
		"Users who could not log in now can.":                                    "",
	} {
		if got := strings.Join(admittedGaps(summary), "|"); got != want {
			t.Errorf("%q: got %q", summary, got)
		}
	}
}
