package rank

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// term is the hash of a word's stem, so that neither the index nor its cache holds a file's text.
type term uint32

func hash[Text string | []byte](text Text) term {
	h := term(2166136261) // FNV-1a
	for i := range len(text) {
		h = (h ^ term(text[i])) * 16777619
	}
	return h
}

type letter uint8

const (
	gap letter = iota
	underscore
	digit
	lower
	upper
	ideograph // of a script that is written without spaces
)

// firstLetter returns the kind of text's first character, its lower case and its size.
func firstLetter(text string) (kind letter, folded rune, size int) {
	switch c := rune(text[0]); {
	case 'a' <= c && c <= 'z':
		return lower, c, 1
	case 'A' <= c && c <= 'Z':
		return upper, c + 'a' - 'A', 1
	case '0' <= c && c <= '9':
		return digit, c, 1
	case c == '_':
		return underscore, c, 1
	case c < utf8.RuneSelf:
		return gap, c, 1
	}
	switch c, size := utf8.DecodeRuneInString(text); {
	case unicode.IsUpper(c):
		return upper, unicode.ToLower(c), size
	case unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana):
		return ideograph, c, size
	case unicode.In(c, unicode.L, unicode.M):
		return lower, c, size
	default:
		return gap, c, size
	}
}

// eachTerm yields the terms of a text.
// A compound such as parseHTTPDate gives each part and then the whole, and has the same terms as parse_http_date.
func eachTerm(text string, yield func(term)) {
	word := make([]byte, 0, 64)
	start, parts, previous := 0, 0, gap
	endPart := func() {
		if part := word[start:]; len(part) > 0 {
			start, parts = len(word), parts+1
			if len(part) > 1 && !isStopWord(part) {
				yield(hash(stem(part)))
			}
		}
	}
	endWord := func() {
		endPart()
		if parts > 1 {
			yield(hash(stem(word)))
		}
		word = word[:0]
		start = 0
		parts = 0
	}
	for text != "" {
		kind, folded, size := firstLetter(text)
		text = text[size:]
		switch kind {
		case gap:
			if previous != gap {
				endWord()
			}
		case underscore:
			endPart()
		default:
			if kind == ideograph || previous == ideograph {
				endWord()
			} else if kind != previous && (kind != lower || previous != upper) || kind == upper && startsLower(text) {
				endPart()
			}
			word = utf8.AppendRune(word, folded)
		}
		previous = kind
	}
	endWord()
}

func startsLower(text string) bool { return text != "" && 'a' <= text[0] && text[0] <= 'z' }

// stem cuts English endings, so that "retry", "retries" and "retried" have the same stem.
func stem(word []byte) []byte {
	const shortest = 3
	cut := func(ending string) bool {
		n := len(word) - len(ending)
		if n < shortest || string(word[n:]) != ending {
			return false
		}
		word = word[:n]
		return true
	}
	if len(word) <= shortest {
		return word
	}
	if word[len(word)-2] != 's' {
		cut("s")
	}
	_ = cut("ing") || cut("ed") || cut("er") || cut("ion")
	_ = cut("ie") || cut("e") || cut("y") || cut("i")
	if n := len(word); n > shortest && word[n-1] == word[n-2] {
		return word[:n-1]
	}
	return word
}

func isStopWord(word []byte) bool {
	switch string(word) {
	case "an", "and", "are", "as", "at", "be", "been", "but", "by", "can", "could", "do", "does", "for", "from",
		"had", "has", "have", "if", "in", "into", "is", "it", "its", "no", "not", "of", "on", "or", "should", "so",
		"than", "that", "the", "their", "then", "there", "these", "they", "this", "to",
		"was", "we", "were", "when", "which", "will", "with", "would", "you":
		return true
	}
	return false
}

// Terms returns the sorted, distinct hashes of the stems of a text's words, so that texts can be compared.
func Terms(text string) []uint32 {
	var terms []uint32
	eachTerm(text, func(t term) { terms = append(terms, uint32(t)) })
	slices.Sort(terms)
	return slices.Compact(terms)
}

// counts is how often each term occurs in a text.
type counts map[term]int

func countTerms(text string) counts {
	c := make(counts, min(len(text)/32, 2048))
	eachTerm(text, func(t term) { c[t]++ })
	return c
}
