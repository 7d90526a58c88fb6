package lessons

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"hench/internal/secret"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

func TestRepeats(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"The gate also runs the formatter", "the gate also runs the formatter.", true},
		{"The gate also runs the formatter", "The formatter is run by the gate", true},
		{"Run `make generate` after editing api.proto", "After editing api.proto, you must run make generate", true},
		{"Tests need the cache", "Tests do not need the cache", true},
		{"The gate also runs the formatter", "The gate also runs the linter", false},
		{"Tests are slow", "Tests are slow unless the fixtures are built once with make fixtures", false},
		{"The tests in pkg/billing need a running database and a seeded schema", "The tests in pkg/mail need a running database and a seeded schema", false},
		{"The server of the tests listens on port 8080", "The server of the tests listens on port 9090", false},
		{"テストは遅い", "テストは遅い。", true},
	} {
		if got := gistOf(c.a).repeats(gistOf(c.b)); got != c.same || got != gistOf(c.b).repeats(gistOf(c.a)) {
			t.Errorf("%q repeats %q: got %v", c.a, c.b, got)
		}
	}
}

type testFile struct {
	*testing.T
	File
	secrets *secret.Redactor
}

func newFile(t *testing.T) testFile {
	return testFile{t, File{filepath.Join(t.TempDir(), "hench", "lessons.md")}, secret.NewRedactor("open-sesame")}
}

func (f testFile) add(reported ...string) {
	if _, err := f.Add(reported, f.secrets); err != nil {
		f.Error(err)
	}
}

func (f testFile) text() string {
	data, _ := os.ReadFile(f.Path)
	return string(data)
}

func (f testFile) save(text string) {
	if err := os.WriteFile(f.Path, []byte(text), 0o666); err != nil {
		f.Fatal(err)
	}
}

func (f testFile) want(lessons ...string) {
	f.Helper()
	set, err := f.Read()
	if got := set.ForBrief(f.secrets); err != nil || !slices.Equal(got, lessons) {
		f.Errorf("got %q, %v, want %q", got, err, lessons)
	}
}

func TestTheUsersEditsHold(t *testing.T) {
	for name, saved := range map[string]func(string) string{
		"as it is":     strings.Clone,
		"on Windows":   func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"with CR":      func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"reformatted":  func(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\n- ", " \n  *\t")) },
		"in colour":    func(text string) string { return strings.ReplaceAll(text, "Mocks", "\x1b[32mMocks\x1b[0m") },
		"with numbers": func(text string) string { return strings.ReplaceAll(text, "\n- ", "\n1. ") },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFile(t)
			f.add("Mocks are generated", "The linter is optional", "Builds take a minute")
			edits := strings.NewReplacer("- The linter is optional\n", "", "a minute", "ten minutes")
			f.save(saved(edits.Replace(f.text()) + "\n## Mine\n---\nIndent with tabs\n"))
			f.want("Builds take ten minutes", "Indent with tabs", "Mocks are generated")

			f.add("the linter is optional!", "Builds take a minute", "Indent with tabs, always", "Docs are built", "Mocks are all generated")
			f.add("The linter is optional")
			f.want("Builds take ten minutes", "Indent with tabs", "Mocks are all generated", "Docs are built")
			if text := f.text(); !strings.Contains(text, "## Mine") || strings.Count(text, "Mocks") != 1 {
				t.Errorf("the file is:\n%s", text)
			}
		})
	}
}

func TestRemovingTheFileStartsAfreshFromTheNextRun(t *testing.T) {
	f := newFile(t)
	f.add("Mocks are generated")
	if err := os.Remove(f.Path); err != nil {
		t.Fatal(err)
	}
	f.add("Mocks are generated")
	f.want()
	f.ResetIfRemoved()
	f.add("Mocks are generated")
	f.want("Mocks are generated")
}

func TestNoSecretIsKept(t *testing.T) {
	f := newFile(t)
	f.add("Log in with open-sesame", "Log in with open-\u200bsesame", "Use "+secret.Mark, `Set password = "hunter2hunter2"`, "The door takes abra-cadabra")
	f.secrets.Add("abra-cadabra")
	f.add("Mocks are generated")
	f.want("Mocks are generated")
	state, _ := os.ReadFile(f.statePath())
	if all := f.text() + string(state); strings.Contains(all, "cadabra") || strings.Contains(all, "sesame") {
		t.Error(all)
	}
	f.save("Mine is open-sesame")
	f.want("Mine is " + secret.Mark)
}

func TestRunsSideBySideLoseNothingButTheOldest(t *testing.T) {
	f := newFile(t)
	f.add("The oldest lesson")
	var runs sync.WaitGroup
	for run := range 2 {
		runs.Go(func() {
			for attempt := range maxLearned / maxPerAttempt / 2 {
				var reported []string
				for i := range maxPerAttempt + 1 {
					reported = append(reported, fmt.Sprintf("Lesson %d.%d.%d", run, attempt, i))
				}
				f.add(reported...)
			}
		})
	}
	runs.Wait()
	set, err := f.Read()
	if err != nil || len(set.Learned) != maxLearned || len(set.Own)+len(set.Deleted) > 0 || strings.Contains(f.text(), "oldest") {
		t.Errorf("got %+v, %v", set, err)
	}
}

func TestAnyLessonIsOneLineThatReadsBackAsAnAgents(t *testing.T) {
	pieces := []string{"\n", "\r", "\u2028", "\x00", "\x1b", "\xff", " ", "# ", "#", "- ", "1. ", "<!--", "```", "gate", "é", strings.Repeat("long ", 79)}
	rapid.Check(t, func(t *rapid.T) {
		reported := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12).Draw(t, "text"), "")
		for _, lesson := range (Set{}).Learn([]string{reported}, nil).Learned {
			lines := splitLines(rewrite("", nil, []string{lesson}))
			if len(lines) != 1 || lessonIn(lines[0]) != lesson || len(lesson) > maxLength || strings.ContainsAny(lesson, "\u2028\x1b") {
				t.Fatalf("%q is saved as %q", lesson, lines)
			}
		}
	})
}

// FuzzRewrite checks that adding a lesson to any file keeps the user's lessons as they were.
func FuzzRewrite(f *testing.F) {
	f.Add(header + "1. Run `make`\r\n<!-- no -->\r* > quoted")
	lessonsIn := func(text string) (lessons []string) {
		for _, line := range splitLines(text) {
			if lesson := lessonIn(line); lesson != "" {
				lessons = append(lessons, lesson)
			}
		}
		return lessons
	}
	f.Fuzz(func(t *testing.T, text string) {
		const added = "The gate runs the formatter"
		if got, want := lessonsIn(rewrite(text, nil, []string{added})), append(lessonsIn(text), added); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
