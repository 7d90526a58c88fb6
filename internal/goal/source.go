package goal

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"hench/internal/brief"
	"hench/internal/commitmsg"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/journal"
	"hench/internal/secret"
)

// Source gives the engine one step after another.
// An item is the next good step, so the attempts at an item are the failures in a row.
// Every attempt has its own step number.
type Source struct {
	// Guide returns the project's instructions that an agent does not load by itself.
	Guide func(agent string) string
	// Secrets redacts the saved copies of the agent's output.
	Secrets *secret.Redactor

	folder *Folder
	notes  notes
	state  state
	latest string // the id of the attempt that was recorded last
}

var _ engine.Source = (*Source)(nil)

// NewSource returns the source for a run folder.
func NewSource(f *Folder) *Source {
	return &Source{Guide: func(string) string { return "" }, folder: f, notes: notes{path: f.path(notesFile)}, state: f.loadState()}
}

// ForRecovery returns a source for the run folder in dir, which can do only what recovery from a crash needs.
func ForRecovery(dir string) *Source { return NewSource(&Folder{Dir: dir}) }

// Next implements engine.Source. There is always a next step.
func (s *Source) Next(context.Context, []core.ItemID) (*engine.Selection, error) {
	f := s.folder
	var earlier engine.Earlier
	if s.state.Shelf != "" {
		earlier = engine.Earlier{Shelf: s.state.Shelf, Refusal: s.state.Refusal}
	} else if q := s.state.Question; q != nil {
		earlier = engine.Earlier{Shelf: q.Shelf, GoOn: true}
	}
	if s.state.Pending.Answers(s.digest()) {
		earlier.Pending = s.state.Pending
	}
	return &engine.Selection{
		Item:    core.Item{ID: core.ItemID(fmt.Sprintf("%s/%d", f.ID, f.Steps+1)), Title: f.Title()},
		Earlier: earlier,
	}, nil
}

// digest returns a hash of the objective and the stop condition, so that pending work is dropped when either changes.
func (s *Source) digest() string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q", strings.TrimSpace(s.folder.Objective), s.folder.StopWhen)))
}

// Assign implements engine.Source.
func (s *Source) Assign(_ context.Context, a engine.Attempt) (engine.Assignment, error) {
	f := s.folder
	a.Number = f.Steps + 1
	if a.Repair == nil {
		if err := s.setRepair(nil, ""); err != nil {
			return engine.Assignment{}, err
		}
	}
	output, err := journal.OpenLines(f.outputPath(a.Number), journal.MaxTranscript)
	if err != nil {
		return engine.Assignment{}, fmt.Errorf("open the file for the agent's output: %w", err)
	}
	output.RedactOnClose(s.Secrets)
	schema := f.schema()
	schema.Question = f.Names == Hench // output-schema.json stays as gnhf has it
	schema.ForGnhf = f.Names == Gnhf
	schema.Subject = a.Repair != nil && a.Repair.By == core.HookFailed
	return engine.Assignment{
		Number: a.Number, Schema: schema, Output: output, Asked: brief.AskedOfStep(f.Objective), Digest: s.digest(),
		Prompt: brief.Step(brief.StepInput{
			Objective: f.Objective, StopWhen: f.StopWhen, Conventional: f.Conventional, Code: s.Guide(a.Agent),
			Number: a.Number, NotesPath: f.Shown + "/" + notesFile, Notes: s.notes.digest(), Checks: a.Checks(),
			MayAsk: schema.Question, Decisions: s.state.Decisions, Answered: s.state.Question != nil,
		}),
	}, nil
}

// Inspect implements engine.Source.
func (s *Source) Inspect(_ context.Context, a engine.Attempt) (engine.Inspection, error) {
	s.folder.Relink()
	return engine.Inspection{Learned: a.Unchanged && s.notes.lackAny(a.Result.Learnings)}, nil
}

// Message implements engine.Source.
func (s *Source) Message(_ context.Context, a engine.Attempt) engine.Message {
	summary := cmp.Or(commitmsg.OneLine(commitmsg.WithoutUnrunNotes(a.Result.Summary)), "take a step")
	prefix := fmt.Sprintf("%s %d", s.folder.Names, a.Number)
	if s.folder.Conventional {
		prefix = a.Result.Type
		if !slices.Contains(core.CommitTypes(), prefix) {
			prefix = "chore"
		}
		if scope := commitmsg.OneLine(a.Result.Scope); scope != "" {
			prefix += "(" + scope + ")"
		}
	}
	message := engine.Message{Subject: prefix + ": " + summary}
	message.Alternatives = commitmsg.ConventionOf(a.Subjects).Subjects(summary, a.Result)
	if own := commitmsg.OneLine(a.Result.Subject); own != "" {
		message.Alternatives = append(message.Alternatives, own)
	}
	return message
}

// Record implements engine.Source.
func (s *Source) Record(_ context.Context, a engine.Attempt) error {
	f := s.folder
	s.latest = a.ID
	if engine.Settles(a.Outcome) {
		if err := s.setPending(nil); err != nil {
			return err
		}
	}
	if a.Outcome == core.Parked {
		if err := s.park(a); err != nil {
			return err
		}
	}
	if !a.Outcome.Counted() {
		// A resumed run takes its numbering from the names of the output files, and this attempt has not used up its number.
		output := f.outputPath(a.Number)
		if err := os.Rename(output, strings.TrimSuffix(output, "jsonl")+"cut-short.jsonl"); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}

	f.Steps = a.Number
	var err error
	switch a.Outcome {
	case core.GateFailed, core.HookFailed, core.HoldsSecret:
		err = s.setRepair(&engine.Refusal{By: a.Outcome, Digest: a.Detail}, "")
	case core.Landed, core.Finished, core.NoGain, core.ReviewFailed, core.ReviewError, core.OverBudget:
		err = errors.Join(s.setRepair(nil, ""), s.closeQuestion())
	default:
	}
	return errors.Join(err, s.notes.add(noteOn(a)))
}

func noteOn(a engine.Attempt) string {
	result := a.Result
	refusedBy := map[core.Outcome]string{core.GateFailed: "The gate failed: ", core.ReviewFailed: "The review failed: ", core.Protected: "Protected files changed: ", core.HoldsSecret: "The work held a secret: "}
	switch a.Outcome {
	case core.Landed, core.Finished:
		if a.Score != "" {
			result.Summary += " (kept: " + a.Score + ")"
		}
		return formatEntry(a.Number, result.Summary, result.Changes, result.Learnings)
	case core.Learned:
		return formatEntry(a.Number, result.Summary, nil, result.Learnings)
	case core.NoGain:
		// A learning stays in the prompt after its entry has gone, which keeps the agent from trying the same thing again.
		tried := "Tried and not kept: " + indented(result.Summary+" ("+a.Detail+")")
		return formatEntry(a.Number, "[NO GAIN] "+result.Summary, result.Changes, append(slices.Clip(result.Learnings), tried))
	case core.GaveUp:
		return formatEntry(a.Number, "[FAIL] "+result.Summary, nil, result.Learnings)
	case core.NoChange:
		return formatEntry(a.Number, "[FAIL] Nothing changed: "+result.Summary, nil, result.Learnings)
	case core.HookFailed:
		return formatEntry(a.Number, "[ERROR] git commit failed; the work is kept for a repair", nil, []string{indented(a.Detail)})
	case core.GateFailed, core.ReviewFailed, core.Protected, core.HoldsSecret:
		return formatEntry(a.Number, "[FAIL] "+refusedBy[a.Outcome]+result.Summary, nil, append(slices.Clip(result.Learnings), indented(a.Detail)))
	default:
		return formatEntry(a.Number, "[ERROR] "+a.Detail, nil, nil)
	}
}

// indented indents the later lines of a text, so that it stays within one item of a list.
func indented(output string) string {
	return strings.ReplaceAll(strings.TrimSpace(output), "\n", "\n  ")
}

// Release implements engine.Source.
func (s *Source) Release(_ context.Context, _ core.ItemID, how engine.ReleaseInfo) error {
	var err error
	// The question takes the shelf only if its own attempt made that, and not an earlier one.
	if q := s.state.Question; how.Stuck {
		err = s.closeQuestion()
	} else if q != nil && how.Shelf != "" && how.Attempt == s.latest {
		q.Shelf = how.Shelf
		err = s.folder.saveState(s.state)
	}
	return errors.Join(err, s.releaseRepair(how), s.setPending(cmp.Or(how.Pending, s.state.Pending)))
}

func (s *Source) setPending(pending *engine.Pending) error {
	if s.state.Pending == pending {
		return nil
	}
	s.state.Pending = pending
	return s.folder.saveState(s.state)
}

func (s *Source) releaseRepair(how engine.ReleaseInfo) error {
	switch refusal := s.state.Refusal; {
	case refusal == nil:
		return nil
	case how.Stuck && refusal.By == core.GateFailed:
		return s.setRepair(nil, "") // work that the gate has refused again and again is a poor place to start
	default:
		return s.setRepair(refusal, cmp.Or(how.Shelf, s.state.Shelf))
	}
}

func (s *Source) setRepair(refusal *engine.Refusal, shelf string) error {
	if s.state.Refusal == refusal && s.state.Shelf == shelf {
		return nil
	}
	s.state.Refusal = refusal
	s.state.Shelf = shelf
	return s.folder.saveState(s.state)
}
