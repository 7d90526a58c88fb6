package rank

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"sort"
)

// field is an inverted index over one text of each document. Documents are numbered as they are added.
//
// A posting is four bytes: a document's number, and in the lowest byte how often it has the term.
// Most postings are packed, a form that loads from the cache with no work for each term.
type field struct {
	Lengths []uint32 // each document's count of terms; 0 once it is dropped
	Terms   int      // how many terms are packed
	// Packed has an entry for each term, in order, and then the postings.
	// An entry is the term and the offset of its first posting.
	Packed []byte

	recent map[term][]byte // postings that have come since the packing
}

const postingSize, entrySize = 4, 8

func appendPosting(list []byte, document, count int) []byte {
	return binary.LittleEndian.AppendUint32(list, uint32(document<<8|min(count, 0xff)))
}

func firstPosting(list []byte) (document, count int) {
	p := binary.LittleEndian.Uint32(list)
	return int(p >> 8), int(p & 0xff)
}

func (f *field) add(c counts) {
	if f.recent == nil {
		f.recent = map[term][]byte{}
	}
	length := 0
	for t, n := range c {
		f.recent[t] = appendPosting(f.recent[t], len(f.Lengths), n)
		length += n
	}
	f.Lengths = append(f.Lengths, uint32(length))
}

// drop removes a document from the results. Its postings stay until the next packing.
func (f *field) drop(document int) { f.Lengths[document] = 0 }

func (f *field) termAt(i int) term { return term(binary.LittleEndian.Uint32(f.Packed[i*entrySize:])) }

func (f *field) offsetAt(i int) int {
	if i == f.Terms {
		return len(f.Packed)
	}
	return int(binary.LittleEndian.Uint32(f.Packed[i*entrySize+4:]))
}

func (f *field) lists(t term) [2][]byte {
	i := sort.Search(f.Terms, func(i int) bool { return f.termAt(i) >= t })
	if i == f.Terms || f.termAt(i) != t {
		return [2][]byte{nil, f.recent[t]}
	}
	return [2][]byte{f.Packed[f.offsetAt(i):f.offsetAt(i+1)], f.recent[t]}
}

func (f *field) documentCount(lists [2][]byte) (n int) {
	for _, list := range lists {
		for ; len(list) > 0; list = list[postingSize:] {
			document, _ := firstPosting(list)
			n += int(min(f.Lengths[document], 1))
		}
	}
	return n
}

// packed returns a packed copy of the field that has only the documents in kept, renumbered from 0.
// The list must be sorted.
func (f *field) packed(kept []int) field {
	var p field
	numbers := make([]int, len(f.Lengths))
	for number, document := range kept {
		numbers[document] = number
		p.Lengths = append(p.Lengths, f.Lengths[document])
	}
	terms := slices.Collect(maps.Keys(f.recent))
	for i := range f.Terms {
		terms = append(terms, f.termAt(i))
	}
	slices.Sort(terms)
	postings := 0
	terms = slices.DeleteFunc(slices.Compact(terms), func(t term) bool {
		n := f.documentCount(f.lists(t))
		postings += n
		return n == 0
	})

	p.Terms = len(terms)
	p.Packed = make([]byte, len(terms)*entrySize, len(terms)*entrySize+postings*postingSize)
	for i, t := range terms {
		binary.LittleEndian.PutUint64(p.Packed[i*entrySize:], uint64(t)|uint64(len(p.Packed))<<32)
		for _, list := range f.lists(t) {
			for ; len(list) > 0; list = list[postingSize:] {
				if document, count := firstPosting(list); f.Lengths[document] > 0 {
					p.Packed = appendPosting(p.Packed, numbers[document], count)
				}
			}
		}
	}
	return p
}

// weighted is a term of a query, and how much it counts.
type weighted struct {
	term   term
	weight float32
}

// score returns each document's BM25 score, scaled so that the best is 1, and the weight of each term of the query.
func (f *field) score(query []weighted) (scores []float32, termWeights map[term]float32) {
	const k1, b = 1.2, 0.75 // the usual parameters of BM25

	documents, total := 0, 0
	for _, length := range f.Lengths {
		documents, total = documents+int(min(length, 1)), total+int(length)
	}
	perTerm := k1 * b * float32(documents) / float32(max(total, 1))
	scores, termWeights = make([]float32, len(f.Lengths)), make(map[term]float32, len(query))
	for _, q := range query {
		lists := f.lists(q.term)
		documentCount := f.documentCount(lists)
		weight := q.weight * float32(math.Log(1+(float64(documents-documentCount)+0.5)/(float64(documentCount)+0.5)))
		termWeights[q.term] = weight
		for _, list := range lists {
			for ; len(list) > 0; list = list[postingSize:] {
				if document, count := firstPosting(list); f.Lengths[document] > 0 {
					scores[document] += weight * float32(count) / (float32(count) + k1*(1-b) + perTerm*float32(f.Lengths[document]))
				}
			}
		}
	}
	return scaled(scores), termWeights
}

func scaled(scores []float32) []float32 {
	var best float32
	for _, score := range scores {
		if score > best {
			best = score
		}
	}
	if best > 0 {
		for i := range scores {
			scores[i] /= best
		}
	}
	return scores
}
