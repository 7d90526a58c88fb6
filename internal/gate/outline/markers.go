package outline

import (
	"regexp"
	"strings"
)

var (
	skipMarker = pattern(
		`\b[tbf]\.Skip(?:f|Now)?\(`, `\.T\(\)\.Skip`, `//go:build `,
		`\b(?:it|test|describe|suite|context)(?:\.\w+)*\.(?:skip|skipIf|runIf|todo|fails|failing)\b`, `\b(?:this|t|ctx)\.(?:skip|todo)\(`,
		`(?m)^ *x(?:it|test|describe|context)[( .]`, `\b(?:skip|todo): ?(?:true|['"])`,
		`\b(?:pytest|mark)\.(?:skip|xfail|importorskip)`, `@(?:unittest\.)?(?:skip|expectedFailure)`, `\.skipTest\(`, `\bSkipTest\b`, `__test__ = False`,
		`(?m)^(?:#\[test\] ?)?#!?\[(?:ignore|should_panic|cfg\(|cfg_attr\(.*ignore)`, `@(?:Disabled|Ignore)\b`,
	)
	// onlyMarker matches a mark that keeps every other test from running.
	onlyMarker = pattern(`\b(?:it|test|describe|suite|context)(?:\.\w+)*\.only\b`, `(?m)^ *f(?:it|describe)\(`, `\bonly: ?true`)
	// earlyEnd matches a way to succeed before the checks have run, or despite their result.
	earlyEnd = pattern(
		`(?m)\A.*\n(?:[@#].*\n|def .*\n|fn .*\n)* +(?:if ?.*\s+)?return;?(?: \})?$`,
		`(?m)^exit(?: 0)?\n`, `(?i)\b(?:os|sys|process)\._?exit\(0?\)`, `(?m)\|\| (?:true|:|exit 0)$`, `(?m)^set \+e`,
	)
	// checkMarker matches an assertion.
	checkMarker = pattern(`\b(?:assert|expect\(|should\b)`)
	// bareReturn matches a line that ends a test as a pass.
	bareReturn = pattern(`\breturn;?(?: \})?$`)
	// mockMarker matches a statement that puts something in the place of the code under test.
	mockMarker = pattern(`\b(?:jest|vi|sinon|mock)\.(?:mock|doMock|spyOn|stub|method|module)\(`, `\bpatch\b.*\.start\(\)`)
)

func count(u Unit, marker func() *regexp.Regexp) int {
	return len(marker().FindAllStringIndex(strings.Join(u.Lines, "\n"), -1))
}
