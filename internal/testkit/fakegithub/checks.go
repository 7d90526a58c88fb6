package fakegithub

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"hench/internal/forge"
	"hench/internal/testkit/forgetest"
)

type status struct{ commit, context, state, description string }

// CheckRun is the one job of a run of a workflow, or another app's check.
type CheckRun struct {
	Commit, Name string
	Conclusion   string // empty while it runs
	Title        string
	Workflow     int64  // 0 for another app
	Output       string // the job's log, which is gone if this is empty, or the app's text

	id int64 // also the id of its suite and of its workflow's run
}

// SetCheck makes a job of GitHub Actions for a check with a log, and a status
// for any other.
func (s *Site) SetCheck(commit string, check forge.Check, log string) error {
	defer s.lock()()
	s.statuses = where(s.statuses, func(old status) bool { return old.commit != commit || old.context != check.Name })
	s.checkRuns = where(s.checkRuns, func(old CheckRun) bool { return old.Commit != commit || old.Name != check.Name })
	result := map[forge.CheckState]string{forge.Passed: "success", forge.Failed: "failure"}[check.State]
	if log != "" {
		id := s.newID()
		s.checkRuns = append(s.checkRuns, CheckRun{Commit: commit, Name: check.Name, Conclusion: result, Title: check.Description, Workflow: id, Output: log, id: id})
	} else {
		s.statuses = append(s.statuses, status{commit, check.Name, cmp.Or(result, "pending"), check.Description})
	}
	return s.sync(forgetest.Owner)
}

// AddCheckRun adds a check run in a suite of its own, so that earlier runs of
// the same name stay listed.
func (s *Site) AddCheckRun(run CheckRun) error {
	defer s.lock()()
	run.id = s.newID()
	s.checkRuns = append(s.checkRuns, run)
	return s.sync(forgetest.Owner)
}

// results returns the latest state or conclusion for each name.
func (s *Site) results(commit string) map[string]string {
	results := map[string]string{}
	for _, status := range s.statuses {
		if status.commit == commit {
			results[status.context] = status.state
		}
	}
	for _, run := range s.checkRuns {
		if run.Commit == commit {
			results[run.Name] = cmp.Or(run.Conclusion, "pending")
		}
	}
	return results
}

func rollup(results map[string]string) string {
	state := "SUCCESS"
	for _, result := range results {
		switch result {
		case "success", "neutral", "skipped":
		case "pending":
			state = "PENDING"
		default:
			return "FAILURE"
		}
	}
	return state
}

func (s *Site) checkRun(id string) (CheckRun, error) {
	for _, run := range s.checkRuns {
		if strconv.FormatInt(run.id, 10) == id {
			return run, nil
		}
	}
	return CheckRun{}, errNotFound
}

// serveLog is the host to which the API sends a client for a job's log.
func (s *Site) serveLog(w http.ResponseWriter, req *http.Request) {
	if req.Header.Get("Authorization") != "" {
		s.t.Errorf("the token was sent to the host of logs")
	}
	defer s.lock()()
	run, err := s.checkRun(strings.TrimPrefix(req.URL.Path, "/"))
	if err != nil {
		http.NotFound(w, req)
		return
	}
	fmt.Fprint(w, "\uFEFF")
	stamp := time.Now().UTC().Format("2006-01-02T15:04:05.0000000Z")
	for line := range strings.Lines(run.Output) {
		fmt.Fprint(w, stamp, " ", line)
	}
}
