package settings

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// TimeOfDay is a time on the local clock.
type TimeOfDay struct{ Hour, Minute int }

func parseTimeOfDay(s string) (TimeOfDay, error) {
	for _, layout := range []string{"15:04", "3:04pm", "3pm"} {
		if t, err := time.Parse(layout, strings.ToLower(strings.ReplaceAll(s, " ", ""))); err == nil {
			return TimeOfDay{t.Hour(), t.Minute()}, nil
		}
	}
	return TimeOfDay{}, errors.New("expected a time of day, such as 07:00 or 7am")
}

func (t TimeOfDay) String() string {
	return time.Date(0, 1, 1, t.Hour, t.Minute, 0, 0, time.UTC).Format("15:04")
}

// After returns the first such time after now, in now's zone.
func (t TimeOfDay) After(now time.Time) time.Time {
	for day := now.Day(); ; day++ {
		if next := time.Date(now.Year(), now.Month(), day, t.Hour, t.Minute, 0, 0, now.Location()); next.After(now) {
			return next
		}
	}
}

func parseDollars(s string) (float64, error) {
	if n, err := strconv.ParseFloat(strings.TrimPrefix(s, "$"), 64); err == nil && n > 0 && n <= maxExact {
		return n, nil
	}
	return 0, errors.New("expected dollars above zero, such as 20 or 2.50")
}

func formatDollars(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// parseShare reads a percentage as a share from 0 to 1. It needs the percent sign, since 0.5 could mean half or half a percent.
func parseShare(s string) (float64, error) {
	number, marked := strings.CutSuffix(s, "%")
	if n, err := strconv.ParseFloat(strings.TrimSpace(number), 64); marked && err == nil && n >= 0 && n < 100 {
		return n / 100, nil
	}
	return 0, errors.New("expected a percentage below 100, such as 20%")
}

func formatShare(share float64) string { return strconv.FormatFloat(share*100, 'g', 6, 64) + "%" }

// ParseDuration reads a duration with its unit, which may be d for days.
func ParseDuration(s string) (time.Duration, error) {
	s = strings.ToLower(strings.TrimSpace(s))
	unit := time.Duration(1)
	if days, ok := strings.CutSuffix(s, "d"); ok && len(days) <= 5 && strings.Trim(days, "0123456789") == "" {
		s, unit = days+"h", 24
	}
	d, err := time.ParseDuration(s)
	if err != nil || d < 0 {
		return 0, errors.New("expected a duration with its unit, such as 90s, 30m, 2h or 1d")
	}
	return d * unit, nil
}

// FormatDuration writes a duration as a user would: 2h, not 2h0m0s.
func FormatDuration(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = s[:len(s)-2]
	}
	if strings.HasSuffix(s, "h0m") {
		s = s[:len(s)-2]
	}
	return s
}
