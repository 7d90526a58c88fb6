package agent

import (
	"testing"
	"time"
)

// 09:36 UTC on 2 January 2027, as seen from Tokyo.
func testNow() time.Time {
	return time.Date(2027, 1, 2, 9, 36, 0, 0, time.UTC).In(time.FixedZone("Tokyo", 9*3600))
}

// resetCases maps a text to its time in UTC.
func resetCases() map[string]string {
	return map[string]string{
		"1798886160":                                  "2027-01-02 10:36",
		"1798886160000":                               "2027-01-02 10:36",
		"1798886160.25":                               "2027-01-02 10:36",
		"usage limit reached|1798886160":              "2027-01-02 10:36",
		"until 2027-01-02T11:36:00+01:00.":            "2027-01-02 10:36",
		"Sat, 02 Jan 2027 10:36:00 GMT":               "2027-01-02 10:36",
		"5-hour limit · resets 10:36am (UTC)":         "2027-01-02 10:36",
		"resets 3pm (America/New_York)":               "2027-01-02 20:00",
		"resets 12am (UTC)":                           "2027-01-03 00:00",
		"will reset at 15:30 UTC":                     "2027-01-02 15:30",
		"resets 9:30am (UTC)":                         "2027-01-02 09:30",
		"resets 8am (UTC)":                            "2027-01-03 08:00",
		"resets 11:50pm (Pacific/Marquesas)":          "2027-01-02 09:20",
		"resets Jan 5, 9am (Europe/Paris)":            "2027-01-05 08:00",
		"resets December 31 at 9am (UTC)":             "2026-12-31 09:00",
		"try again at 7:36\u202fPM.":                  "2027-01-02 10:36",
		"try again at Jan 5th, 2027 9:36 AM.":         "2027-01-05 00:36",
		"resets 3pm (Nowhere/Known)":                  "",
		"quota will reset after 2h3m4s.":              "2027-01-02 11:39",
		"Try again in ~90 min.":                       "2027-01-02 11:06",
		"try again in 2 days 1 hour and 4 minutes":    "2027-01-04 10:40",
		"Please retry in 61.5s":                       "2027-01-02 09:37",
		"resets 25:00":                                "",
		"resets 5 times a day, request id 1798886160": "",
		"null": "",
	}
}

func TestParseReset(t *testing.T) {
	for text, want := range resetCases() {
		var got string
		if reset := ParseReset(text, testNow()); !reset.IsZero() {
			got = reset.UTC().Format("2006-01-02 15:04")
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func FuzzParseReset(f *testing.F) {
	for text := range resetCases() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		reset := ParseReset(text, testNow()).UTC()
		if reset.Year() < 1 || reset.Year() > 9999 {
			t.Skip("RFC 3339 has no such year")
		}
		if again := ParseReset(reset.Format(time.RFC3339Nano), testNow()); !again.Equal(reset) {
			t.Errorf("read %v, and then %v from that", reset, again)
		}
	})
}
