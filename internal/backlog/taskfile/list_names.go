package taskfile

import (
	"strings"
	"unicode"
)

// fold is the same for dependsOn, depends_on and "Depends on". It drops signs such as ✅ too.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == unicode.ReplacementChar {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// rankIn returns the place of a word among some that spaces part, or -1.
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

// namesIn also has records that spell a key in another way go by that one.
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

// all returns the keys that there are for some folded names, which spaces part.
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
