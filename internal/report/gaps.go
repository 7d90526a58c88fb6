package report

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	sentence  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)\S.*?(?:[.!?](?:\s|$)|$)`) })
	admission = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(?:unmet|unimplemented|unfinished|` +
			`(?:is|are|was|were|remains?|still)(?: not|n't)(?: yet| fully)? (?:met|done|finished|implemented|addressed|handled|supported|satisfied)|not (?:yet )?(?:met|implemented|done)|` +
			`I(?: could not| couldn't| was unable| did not (?:implement|finish|add|get|manage|handle)| didn't (?:implement|finish|add|get|manage|handle)| skipped| left)|` +
			`only partl?(?:y|ial|ially)|still (?:fails?|missing|needs?|to do)|left (?:for later|as a TODO|to do))\b`)
	})
	// unrunChecks matches an agent's remark that it did not run the tests. The
	// brief asks for that remark, so it is no gap.
	unrunChecks = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(?:run|ran|execute)\b.*\b(?:tests?|suite|checks?|gate|lint\w*)\b`)
	})
)

// admittedGaps returns the sentences of an English summary that seem to say
// that something is not done. It is for agents that list no unmet criteria. A
// wrong guess only costs the user one look.
func admittedGaps(summary string) (gaps []string) {
	for _, text := range sentence().FindAllString(summary, -1) {
		if admission().MatchString(text) && !unrunChecks().MatchString(text) {
			gaps = append(gaps, strings.TrimSpace(text))
		}
	}
	return slices.Compact(gaps)
}
