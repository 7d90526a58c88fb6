package rank

import (
	"maps"
	"testing"
)

func TestSpellingsThatMeet(t *testing.T) {
	for a, b := range map[string]string{
		"parseHTTPDate": "parse_http_date", "retries retried": "retry Retrying", "the classes": "class", "stopped": "stops",
		"“Größe”": "größe", "优惠券": "券 优惠", "sha256Sum": "SHA_256_SUM", "a\xffcart": "cart",
	} {
		if got, want := countTerms(a), countTerms(b); len(got) == 0 || !maps.Equal(got, want) {
			t.Errorf("%q gives %v, and %q gives %v", a, got, b, want)
		}
	}
}

func FuzzQuery(f *testing.F) {
	f.Add("Fix parseHTTPDate in ./a/b.go\n优惠 __x\xff")
	f.Fuzz(func(t *testing.T, text string) {
		q := parseQuery(text)
		var one field
		one.add(countTerms(text))
		if scores, _ := one.score(q.forText); len(q.forText) > 0 && len(text) <= maxQuery && scores[0] != 1 {
			t.Errorf("the text scores %v against itself", scores[0])
		}
	})
}
