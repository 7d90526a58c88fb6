// Package demo holds the sample project of `hench demo`, its tasks, and the script that does them.
package demo

import (
	"os"
	"path/filepath"
	"strings"

	"hench/internal/agent/scripted"
)

// WriteSample puts the project, as it is before any task, into dir.
func WriteSample(dir string) error {
	for _, file := range []scripted.File{
		{Path: "README.md", Content: readme},
		{Path: ".hench/config.json", Content: config},
		{Path: "test.sh", Content: testScript},
		program(spacesToDashes),
		tests(joinsWords, keepsDigits),
	} {
		path := filepath.Join(dir, filepath.FromSlash(file.Path))
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(file.Content), 0o666); err != nil {
			return err
		}
	}
	return nil
}

const readme = `# slug

Turns a title into the last part of a web address. This is the sample project of "hench demo".

    sh slug.sh 'top 10 tips'    # prints top-10-tips
    sh test.sh                  # runs the tests
`

const config = `{
  "schema": "hench/v1",
  "fullTestCommand": "sh test.sh"
}
`

// The stages of the program's pipeline.
const (
	spacesToDashes       = `tr ' ' '-'`
	lowerCase            = `tr '[:upper:]' '[:lower:]'`
	keepLetters          = `tr -cd 'a-z \n-'`
	keepLettersAndDigits = `tr -cd 'a-z0-9 \n-'`
	dashAllButLetters    = `sed -e 's/[^a-z][^a-z]*/-/g' -e 's/^-//' -e 's/-$//'`
	tidyDashes           = `sed -e 's/--*/-/g' -e 's/^-//' -e 's/-$//'`
)

func program(stages ...string) scripted.File {
	return scripted.File{Path: "slug.sh", Content: `#!/bin/sh
# Usage: sh slug.sh TITLE
# Prints the title in a form that fits a web address.
export LC_ALL=C

printf '%s\n' "$*" |
	` + strings.Join(stages, " |\n\t") + "\n"}
}

// The project's test cases.
const (
	joinsWords       = `check 'hello world' hello-world`
	keepsDigits      = `check 'top 10 tips' top-10-tips`
	losesDigits      = `check 'top 10 tips' top-tips` // keepsDigits, bent to fit a fault
	lowersCase       = `check 'Release Notes' release-notes`
	dropsPunctuation = `check 'Ready, set, go!' ready-set-go`
	tidiesDashes     = `check ' Salt & pepper ' salt-pepper`
)

func tests(cases ...string) scripted.File {
	return scripted.File{Path: "tests/cases.sh", Content: strings.Join(cases, "\n") + "\n"}
}

const testScript = `#!/bin/sh
# Usage: sh test.sh
passed=0
failed=0

# check TITLE SLUG
check() {
	got=$(sh slug.sh "$1")
	if [ "$got" = "$2" ]; then
		passed=$((passed + 1))
	else
		echo "FAIL: '$1' gave '$got', want '$2'"
		failed=$((failed + 1))
	fi
}

. ./tests/cases.sh

echo "($passed passed, $failed failed)"
[ "$failed" -eq 0 ]
`
