package gitea

import (
	"encoding/json"
	"regexp"
	"testing"
	"time"
)

func FuzzJobPath(f *testing.F) {
	f.Add("https://example.com/o/r/actions/runs/3/jobs/0")
	f.Add("/actions/runs/../../other/jobs/1")
	harmless := regexp.MustCompile(`^\d*(/jobs/\d*)?$`)
	f.Fuzz(func(t *testing.T, page string) {
		if path := jobPath(page); !harmless.MatchString(path) {
			t.Errorf("%q gives the path %q", page, path)
		}
	})
}

// An editor chooses their own name, and must not be able to backdate an edit with it.
func FuzzLatestVersion(f *testing.F) {
	f.Add(`Eve datetime="2001-01-01T00:00:00Z"`)
	edited := time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)
	f.Fuzz(func(t *testing.T, editor string) {
		version := func(at time.Time) map[string]string {
			return map[string]string{"name": editor + ` edited <relative-time datetime="` + at.Format(time.RFC3339) + `">`}
		}
		list, err := json.Marshal([]map[string]string{version(edited), version(edited.Add(-time.Hour))})
		if got, ok := latestVersion(list); err != nil || !ok || !got.Equal(edited) {
			t.Errorf("%s gives %v, %v", list, got, ok)
		}
	})
}
