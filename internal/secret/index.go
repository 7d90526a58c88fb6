package secret

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
)

// index finds many texts in one pass, by their first eight bytes. It is immutable.
type index struct {
	byStart map[uint64][]pattern
	starts  [1 << 16]bool // by bucket; it spares nearly every byte the map
}

// pattern is one way to write a value.
type pattern struct {
	text      string
	unchecked bool
}

type match struct {
	pattern
	start int
}

func newIndex(values map[string]valueState) *index {
	x := &index{byStart: map[uint64][]pattern{}}
	for value, state := range values {
		if state == public {
			continue
		}
		for _, text := range spellings(value) {
			start := binary.BigEndian.Uint64([]byte(text))
			x.byStart[start] = append(x.byStart[start], pattern{text, state == unchecked})
			x.starts[bucket(start)] = true
		}
	}
	return x
}

func bucket(start uint64) uint16 { return uint16(start * 0x9E3779B97F4A7C15 >> 48) }

// search returns the matches in the order of their starts. They may overlap.
func search[Text string | []byte](x *index, text Text) (matches []match) {
	if x == nil {
		return nil
	}
	var window uint64
	for i := range len(text) {
		window = window<<8 | uint64(text[i])
		if !x.starts[bucket(window)] || i < minLength-1 {
			continue
		}
		start := i + 1 - minLength
		for _, p := range x.byStart[window] {
			if end := start + len(p.text); end <= len(text) && string(text[start:end]) == p.text {
				matches = append(matches, match{p, start})
			}
		}
	}
	return matches
}

// spellings lists the ways to write a value: as it is, in a string literal, in a URL and in base64.
func spellings(value string) []string {
	unquoted := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	escaped := unquoted(strconv.Quote(value))
	inJSON, _ := json.Marshal(value) // a string always encodes
	texts := []string{value, escaped, unquoted(strconv.Quote(escaped)), unquoted(string(inJSON)), url.QueryEscape(value), url.PathEscape(value)}
	for skipped := range 3 { // base64 takes three bytes at a time, and the value may start at any of them
		if whole := (len(value) - skipped) / 3 * 3; whole >= minLength {
			texts = append(texts, base64.StdEncoding.EncodeToString([]byte(value[skipped:skipped+whole])))
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}
