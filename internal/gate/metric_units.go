package gate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Quantity is a number that a metric prints, and the word that follows it, if any.
type Quantity struct {
	Value float64
	Unit  string
}

func (q Quantity) String() string { return strings.TrimSpace(fmt.Sprintf("%.6g %s", q.Value, q.Unit)) }

// Scale puts all of a metric's results in the unit of the first one. The zero value is ready to use.
type Scale struct{ first *Quantity }

// Unit returns the unit of the first result, if it has one.
func (s *Scale) Unit() string {
	if s.first == nil {
		return ""
	}
	return s.first.Unit
}

// Convert returns a result's value in the scale's unit. It fails if the two units measure different things.
func (s *Scale) Convert(q Quantity) (float64, error) {
	if s.first == nil {
		s.first = &q
	}
	from, to := parseUnit(q.Unit), parseUnit(s.first.Unit)
	switch {
	case from == to:
		return q.Value, nil
	case from.measures != to.measures || from.per != to.per:
		return 0, fmt.Errorf("it printed %q, which cannot be compared with its first result, %q", q, *s.first)
	default:
		// Without the rounding, the error of the conversion could pass for a gain.
		return strconv.ParseFloat(strconv.FormatFloat(q.Value*from.size/to.size, 'g', 12, 64), 64)
	}
}

// What the units that can be converted measure. No word has these names, since they hold a space.
const (
	measuresTime = "a time"
	measuresSize = "a size"
)

// unit is what a word after a number means.
type unit struct {
	measures string  // measuresTime, measuresSize, or else the word's stem
	size     float64 // in seconds, in bytes, or else 1
	per      string  // what follows a slash, as in ns/op
}

func parseUnit(text string) unit {
	word, per, _ := strings.Cut(text, "/")
	if size := bytesIn(word); size != 0 {
		return unit{measuresSize, size, per}
	}
	if size := secondsIn(word); size != 0 {
		return unit{measuresTime, size, per}
	}
	return unit{stem(word), 1, per}
}

// secondsIn returns the length of a unit of time, or 0 for any other word.
func secondsIn(word string) float64 {
	switch strings.ToLower(word) {
	case "ps":
		return 1e-12
	case "ns", "nsec", "nsecs", "nanosecond", "nanoseconds":
		return 1e-9
	case "us", "\u00b5s", "\u03bcs", "usec", "usecs", "microsecond", "microseconds": // the micro sign, and the Greek letter mu
		return 1e-6
	case "ms", "msec", "msecs", "millis", "millisecond", "milliseconds":
		return 1e-3
	case "s", "sec", "secs", "second", "seconds":
		return 1
	case "m", "min", "mins", "minute", "minutes":
		return 60
	case "h", "hr", "hrs", "hour", "hours":
		return 3600
	default:
		return 0
	}
}

// bytesIn returns the size of a unit of data, or 0 for any other word.
func bytesIn(word string) float64 {
	if slices.Contains([]string{"K", "M", "G", "T"}, word) { // as `du -h` prints them
		word += "iB"
	}
	switch strings.ToLower(word) {
	case "b", "byte", "bytes":
		return 1
	case "kb", "kilobyte", "kilobytes":
		return 1e3
	case "mb", "megabyte", "megabytes":
		return 1e6
	case "gb", "gigabyte", "gigabytes":
		return 1e9
	case "tb", "terabyte", "terabytes":
		return 1e12
	case "kib":
		return 1 << 10
	case "mib":
		return 1 << 20
	case "gib":
		return 1 << 30
	case "tib":
		return 1 << 40
	default:
		return 0
	}
}

// stem returns the same text for a noun and its plural, so that "1 error" can follow "2 errors".
func stem(word string) string {
	word = strings.ToLower(word)
	if stem := strings.TrimRight(word, "eisy"); stem != "" {
		return stem
	}
	return word
}
