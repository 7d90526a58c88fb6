package github_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"hench/internal/forge"
	"hench/internal/testkit/fakegithub"
)

// editedIssue is a stranger's, whose versions are numbered from 0.
type editedIssue struct {
	*fixture
	textOf  func(version int) forge.Text
	version int
}

type step func(*editedIssue)

func later(i *editedIssue)    { i.site.Advance(time.Second) }
func labelled(i *editedIssue) { i.ok(i.site.Label(owner, 1, label)) }

func edits(count int) step {
	return func(i *editedIssue) {
		for range count {
			i.version++
			i.ok(i.site.EditIssue(stranger, 1, i.textOf(i.version)))
		}
	}
}

func deleted(version int) step {
	return func(i *editedIssue) {
		if i.textOf(0).Body != i.textOf(1).Body {
			i.ok(i.site.DeleteVersion(1, version))
		}
	}
}

func TestTextWhenLabelled(t *testing.T) {
	const unknown = -1
	edit := edits(1)
	for name, test := range map[string]struct {
		steps       []step
		title, body int // the version that is known, if the edits are of that part
	}{
		"edited after":            {[]step{later, labelled, later, edit, edit}, 0, 0},
		"edited before":           {[]step{edit, later, labelled}, 1, 1},
		"edited before and after": {[]step{edit, edit, later, labelled, later, edit}, 2, 2},
		"opened with the label":   {[]step{labelled, later, edit}, 0, 0},
		"edited just before":      {[]step{later, edit, labelled}, unknown, unknown},
		"edited just after":       {[]step{later, labelled, edit, later, edit}, unknown, unknown},
		"that version deleted":    {[]step{edit, later, labelled, later, edit, deleted(1)}, 1, unknown},
		"another version deleted": {[]step{edit, later, labelled, later, edit, deleted(0)}, 1, 1},
		"that version still kept": {[]step{edit, later, labelled, later, edits(98)}, 1, 1},
		"that version dropped":    {[]step{edit, later, labelled, later, edits(99)}, 1, unknown},
		"the label out of sight":  {[]step{later, labelled, later, edits(100)}, unknown, unknown},
	} {
		run := func(part string, want int, textOf func(version int) forge.Text) {
			t.Run(name+"/"+part, func(t *testing.T) {
				i := &editedIssue{fixture: newFixture(t), textOf: textOf}
				i.site.Advance(0)
				must(i.site.OpenIssue(stranger, textOf(0)))(i.fixture)
				for _, step := range test.steps {
					step(i)
					i.issues()
				}
				text, err := i.forge.TextWhenLabelled(t.Context(), i.issues()[0])
				if want == unknown {
					i.fails("TextWhenLabelled", err, forge.ErrTextUnknown)
				} else {
					i.equal("the text", must(text, err)(i.fixture), textOf(want))
				}
			})
		}
		run("title", test.title, func(version int) forge.Text { return forge.Text{Title: fmt.Sprint(version), Body: "Body"} })
		run("body", test.body, func(version int) forge.Text { return forge.Text{Title: "Title", Body: fmt.Sprint(version)} })
	}
}

func TestChangesThatTheListDoesNotShow(t *testing.T) {
	for _, laterEvents := range []int{0, 150, 350} {
		t.Run(fmt.Sprint(laterEvents, " events later"), func(t *testing.T) {
			f := newFixture(t)
			f.site.Advance(0)
			f.site.SeedIssues(6, label)
			f.ok(f.site.Block(1, 2))
			f.ok(f.site.Block(4, 5))
			f.ok(f.site.Block(4, 6))
			f.ok(f.site.SetOpen(owner, 6, false))
			f.issues()

			f.ok(f.site.Unblock(1, 2))
			f.ok(f.site.Block(1, 3))
			f.ok(f.site.Unlabel(owner, 2, label))
			f.ok(f.site.Label(fakegithub.Triager, 2, label))
			f.ok(f.site.SetOpen(owner, 5, false))
			f.ok(f.site.SetOpen(owner, 6, true))
			f.site.SeedIssues(laterEvents, "other")
			f.forge = f.open(developer)
			issues := f.issues()
			f.equal("the dependency that took another's place", issues[0].WaitsFor, []forge.IssueRef{{Number: 3}})
			f.equal("the dependency that was reopened as another was closed", issues[3].WaitsFor, []forge.IssueRef{{Number: 6}})
			f.equal("who labelled it again in the same second", issues[1].LabelledBy.Login, string(fakegithub.Triager))
		})
	}
}

func TestDependencyInAnotherRepo(t *testing.T) {
	f := newFixture(t)
	f.site.SeedIssues(1, label)
	elsewhere := forge.IssueRef{Repo: "owner/library", Number: 1}
	f.ok(f.site.BlockByAnotherRepo(1, elsewhere))
	f.equal("what it waits for", f.issues()[0].WaitsFor, []forge.IssueRef{elsewhere})
}

func TestServersThatLackRelations(t *testing.T) {
	for name, test := range map[string]struct {
		settings fakegithub.Settings
		want     []forge.IssueRef
	}{
		"neither":      {fakegithub.Settings{}, []forge.IssueRef{{Number: 2}, {Number: 3}}},
		"dependencies": {fakegithub.Settings{Lacks: []string{"blockedBy"}}, []forge.IssueRef{{Number: 3}}},
		"both":         {fakegithub.Settings{Lacks: []string{"blockedBy", "subIssues"}, NoSummaries: true}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.site.Configure(test.settings)
			f.site.SeedIssues(3, label)
			f.ok(f.site.Block(1, 2))
			f.ok(f.site.AddSubIssue(1, 3))
			issue := f.issues()[0]
			f.equal("what it waits for", issue.WaitsFor, test.want)
			f.equal("who labelled it", issue.LabelledBy.Login, string(owner))
		})
	}
}

func TestLabelWithACommaInAnotherCase(t *testing.T) {
	f := newFixture(t)
	f.site.SeedIssues(1, "ready")
	f.site.SeedIssues(1, "Ready, set")
	issues := must(f.forge.Issues(t.Context(), "ready, SET"))(f)
	if len(issues) != 1 || issues[0].Number != 2 || issues[0].LabelledBy.Login != string(owner) {
		t.Errorf("the issues are %+v", issues)
	}
}

func TestDamagedCache(t *testing.T) {
	f := newFixture(t)
	f.newPull()
	f.site.SeedIssues(2, label)
	issues, pulls := f.look()
	files := must(filepath.Glob(filepath.Join(f.cacheDir, "github", "*")))(f)
	f.equal("the number of files", len(files), 2)
	for _, damage := range []string{"", "null", `{"hench": null}`, `{"hench": {"details": 1`} {
		for _, file := range files {
			f.ok(os.WriteFile(file, []byte(damage), 0o600))
		}
		f.forge = f.open(developer)
		gotIssues, gotPulls := f.look()
		f.equal("the issues", gotIssues, issues)
		f.equal("the pull requests", gotPulls, pulls)
	}
}
