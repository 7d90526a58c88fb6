package agent

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // agents name zones, and slim containers and Windows have no zone files
)

// justPassed is how far in the past a clock time with no date may be and still mean today.
// Agents round the time down, and their message takes a while to arrive.
const justPassed = 30 * time.Minute

// spanForm is one part of a delay, such as "2 days" or "1.5s".
const spanForm = `(\d{1,4}(?:\.\d+)?) ?(ms|[dhms])[a-z]*`

type resetPatterns struct{ epoch, rfc3339, httpDate, clock, delay, span *regexp.Regexp }

var resetForms = sync.OnceValue(func() resetPatterns {
	return resetPatterns{
		epoch:    regexp.MustCompile(`(?m)(?:^|\|)\s*(\d{10})(\d{3})?(?:\.\d+)?\s*$`),
		rfc3339:  regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)`),
		httpDate: regexp.MustCompile(`\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d GMT`),
		delay:    regexp.MustCompile(`(?i)(?:resets?|try again|retry) (?:in|after) ~?(?:` + spanForm + `[, ]*(?:and )?)+`),
		span:     regexp.MustCompile(`(?i)` + spanForm),
		clock: regexp.MustCompile(`(?i)(?:resets?|try again)(?: at| on)? ` +
			`(?:(?P<month>[a-z]{3})[a-z]* (?P<day>\d\d?)(?:st|nd|rd|th)?,?(?: (?P<year>\d{4}),?)?(?: at)? )?` +
			`(?P<hour>\d\d?)(?::(?P<minute>\d\d))?(?:[\s\p{Zs}]?(?P<half>[ap]m))?\b` +
			`(?: \((?P<zone>[\w/+-]+)\)| (?P<utc>UTC|GMT)\b)?`),
	}
})

// ParseReset finds the time at which a usage limit ends in a field or a message of an agent:
// epoch seconds or milliseconds, an RFC 3339 or HTTP date, a delay such as "try again in 2h5m", or clock text such as
// "resets 3pm (America/New_York)", which is in now's zone unless it names one.
// It returns the zero time when there is none. The time may have passed.
func ParseReset(text string, now time.Time) time.Time {
	forms := resetForms()
	if m := forms.epoch.FindStringSubmatch(text); m != nil {
		millis, _ := strconv.ParseInt(m[1]+cmp.Or(m[2], "000"), 10, 64)
		return time.UnixMilli(millis)
	}
	if t, err := time.Parse(time.RFC3339, forms.rfc3339.FindString(text)); err == nil {
		return t
	}
	if t, err := time.Parse(time.RFC1123, forms.httpDate.FindString(text)); err == nil {
		return t
	}
	if m := forms.clock.FindStringSubmatch(text); m != nil {
		return parseClock(func(name string) string { return m[forms.clock.SubexpIndex(name)] }, now)
	}
	if delay := forms.delay.FindString(text); delay != "" {
		units := map[string]time.Duration{"d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second, "ms": time.Millisecond}
		for _, span := range forms.span.FindAllStringSubmatch(delay, -1) {
			count, _ := strconv.ParseFloat(span[1], 64)
			now = now.Add(time.Duration(count * float64(units[strings.ToLower(span[2])])))
		}
		return now
	}
	return time.Time{}
}

func parseClock(part func(name string) string, now time.Time) time.Time {
	if name := cmp.Or(part("zone"), strings.ToUpper(part("utc"))); name != "" {
		zone, err := time.LoadLocation(name)
		if err != nil {
			return time.Time{}
		}
		now = now.In(zone)
	}

	layout, minute := "15:04", part("minute")
	if part("half") != "" {
		layout, minute = "3:04PM", cmp.Or(minute, "00")
	}
	clock, err := time.Parse(layout, part("hour")+":"+minute+strings.ToUpper(part("half")))
	if err != nil {
		return time.Time{}
	}
	on := func(year int, month time.Month, day int) time.Time {
		return time.Date(year, month, day, clock.Hour(), clock.Minute(), 0, 0, now.Location())
	}

	if part("month") == "" {
		earliest := now.Add(-justPassed)
		year, month, day := earliest.Date()
		if t := on(year, month, day); !t.Before(earliest) {
			return t
		}
		return on(year, month, day+1)
	}

	date, err := time.Parse("Jan 2", part("month")+" "+part("day"))
	if err != nil {
		return time.Time{}
	}
	if year, err := strconv.Atoi(part("year")); err == nil {
		return on(year, date.Month(), date.Day())
	}
	// With no year, the nearest such date is meant.
	earliest := now.AddDate(0, -6, 0)
	if t := on(earliest.Year(), date.Month(), date.Day()); !t.Before(earliest) {
		return t
	}
	return on(earliest.Year()+1, date.Month(), date.Day())
}
