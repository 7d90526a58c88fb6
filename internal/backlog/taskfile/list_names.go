package taskfile

import (
	"strings"
	"unicode"
)

// fold returns one name for dependsOn, depends_on and "Depends on". It also drops signs such as ✅.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == unicode.ReplacementChar {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// rankIn returns the index of a word in a list of words that are separated by spaces, or -1.
func rankIn(words, word string) int {
	rank := 0
	for each := range strings.SplitSeq(words, " ") {
		if each == word {
			return rank
		}
		rank++
	}
	return -1
}

// fieldNames maps the folded keys of some records to the way that they are spelt.
type fieldNames map[string]string

// namesIn returns the field names of some records.
// Where records spell a key in several ways, it rewrites their keys to one spelling.
func namesIn(records []*record) fieldNames {
	names, folded := fieldNames{}, map[string]string{}
	for _, r := range records {
		for i := range r.fields {
			if key := r.fields[i].key; folded[key] == "" {
				folded[key] = fold(key)
				if name := folded[key]; names[name] == "" || name == key { // "id" goes before "_id"
					names[name] = key
				}
			}
		}
	}
	if len(names) == len(folded) {
		return names
	}
	for _, r := range records {
		for i := range r.fields[:min(len(r.fields), maxFields)] {
			if f := &r.fields[i]; folded[f.key] != "" && !r.has(names[folded[f.key]]) {
				f.key = names[folded[f.key]]
			}
		}
	}
	return names
}

// all returns the keys in use for some folded names, which are separated by spaces.
func (n fieldNames) all(names string) (keys []string) {
	for name := range strings.SplitSeq(names, " ") {
		if key := n[name]; key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

func (n fieldNames) first(names string) string {
	if keys := n.all(names); len(keys) > 0 {
		return keys[0]
	}
	return ""
}
