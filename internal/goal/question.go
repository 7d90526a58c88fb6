package goal

import (
	"errors"
	"fmt"
	"time"

	"hench/internal/brief"
	"hench/internal/engine"
	"hench/internal/git"
)

// maxDecisions is how many answered questions stay in every prompt. The notes have them all.
const maxDecisions = 10

// Question is a decision that a step has left to the user.
type Question struct {
	Run   string    `json:"run"`
	Step  int       `json:"step"`
	Text  string    `json:"text"`
	Asked time.Time `json:"asked"`
	// Shelf is the commit that holds the step's work so far, if it did any.
	Shelf    string `json:"shelf,omitempty"`
	Answered bool   `json:"answered,omitempty"`
}

// OpenQuestion returns the question that the run waits on, or nil.
func (f *Folder) OpenQuestion() *Question {
	if q := f.loadState().Question; q != nil && !q.Answered {
		return q
	}
	return nil
}

// OpenQuestions lists the questions that a repository's runs wait on.
func OpenQuestions(repo *git.Repo) []Question {
	var questions []Question
	for _, f := range allFolders(repo) {
		if q := f.OpenQuestion(); q != nil {
			questions = append(questions, *q)
		}
	}
	return questions
}

// Answer stores the user's answer to the open question of a run. The run uses it when it is resumed.
func Answer(repo *git.Repo, run, answer string) error {
	f := Folders{Names: Hench, Repo: repo}.folder(run)
	kept := f.loadState()
	q := kept.Question
	if q == nil || q.Answered {
		return fmt.Errorf("the run %s has no open question", run)
	}
	q.Answered = true
	kept.Decisions = append(kept.Decisions, brief.Decision{Question: q.Text, Answer: answer})
	kept.Decisions = kept.Decisions[max(0, len(kept.Decisions)-maxDecisions):]
	if err := f.saveState(kept); err != nil {
		return err
	}
	return (&notes{path: f.path(notesFile)}).add(formatEntry(q.Step, "[ANSWER] "+indented(answer), nil, nil))
}

// park saves the question with which an attempt ended.
func (s *Source) park(a engine.Attempt) error {
	s.state.Question = &Question{Run: s.folder.ID, Step: a.Number, Text: a.Detail, Asked: a.Started.UTC()}
	return errors.Join(s.folder.saveState(s.state), s.notes.add(formatEntry(a.Number, "[QUESTION] "+indented(a.Detail), nil, a.Result.Learnings)))
}

// closeQuestion forgets the question once the step that asked it has ended. The answer stays among the decisions.
func (s *Source) closeQuestion() error {
	if s.state.Question == nil {
		return nil
	}
	s.state.Question = nil
	return s.folder.saveState(s.state)
}
