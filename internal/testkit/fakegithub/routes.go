package fakegithub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"hench/internal/forge"
	"hench/internal/testkit/forgetest"
)

// route is an operation of the REST API.
type route struct {
	method, path string // as the description has them
	status       int    // of success
	answer       func(*Site, *call) (any, error)
}

func routes() []route {
	const repo = "/repos/{owner}/{repo}"
	return []route{
		{"GET", "/meta", 200, func(*Site, *call) (any, error) { return object{}, nil }},
		{"GET", "/user", 200, (*Site).getUser},
		{"GET", repo, 200, (*Site).getRepo},
		{"GET", repo + "/collaborators/{username}/permission", 200, (*Site).getPermission},
		{"GET", repo + "/rules/branches/{branch}", 200, (*Site).listRules},
		{"GET", repo + "/rulesets/{ruleset_id}", 200, (*Site).getRuleset},

		{"GET", repo + "/issues", 200, (*Site).listIssues},
		{"GET", repo + "/issues/events", 200, (*Site).listEvents},
		{"PATCH", repo + "/issues/{issue_number}", 200, onThread((*Site).patchIssue)},
		{"GET", repo + "/issues/{issue_number}/comments", 200, onThread((*Site).listComments)},
		{"POST", repo + "/issues/{issue_number}/comments", 201, onThread((*Site).postComment)},
		{"PATCH", repo + "/issues/comments/{comment_id}", 200, (*Site).patchComment},

		{"GET", repo + "/pulls", 200, (*Site).listPulls},
		{"POST", repo + "/pulls", 201, (*Site).postPull},
		{"GET", repo + "/pulls/{pull_number}", 200, onThread((*Site).getPull)},
		{"PATCH", repo + "/pulls/{pull_number}", 200, onThread((*Site).patchPull)},
		{"GET", repo + "/pulls/{pull_number}/reviews", 200, onThread((*Site).listReviews)},
		{"GET", repo + "/pulls/{pull_number}/comments", 200, onThread((*Site).listLineComments)},

		{"GET", repo + "/commits/{ref}/status", 200, (*Site).getStatus},
		{"GET", repo + "/commits/{ref}/check-runs", 200, (*Site).listCheckRuns},
		{"GET", repo + "/check-runs/{check_run_id}", 200, (*Site).getCheckRun},
		{"GET", repo + "/actions/runs", 200, (*Site).listWorkflowRuns},
		{"GET", repo + "/actions/runs/{run_id}/jobs", 200, (*Site).listJobs},
		{"GET", repo + "/actions/jobs/{job_id}/logs", 302, (*Site).getLog},
	}
}

// onThread finds the issue or pull request that a path names.
func onThread(answer func(*Site, *call, *thread) (any, error)) func(*Site, *call) (any, error) {
	return func(s *Site, c *call) (any, error) {
		number, _ := strconv.Atoi(cmp.Or(c.PathValue("issue_number"), c.PathValue("pull_number")))
		t, err := s.thread(number)
		if err != nil || c.PathValue("pull_number") != "" && t.pull == nil {
			return nil, errNotFound
		}
		return answer(s, c, t)
	}
}

// given returns a field of a request, or otherwise if the request lacks it.
func given(field *string, otherwise string) string { return *cmp.Or(field, &otherwise) }

func (s *Site) getUser(c *call) (any, error) {
	if c.as == Workflow {
		return nil, errForbidden
	}
	user := restUser(c.as)
	user["user_view_type"] = "public"
	return user, nil
}

func (s *Site) getRepo(c *call) (any, error) {
	repo := s.restRepo()
	isPerson := c.as != Workflow
	repo["permissions"] = object{"admin": c.as == forgetest.Owner, "push": isPerson && canWrite(c.as), "pull": isPerson}
	if isPerson && canWrite(c.as) {
		repo["allow_auto_merge"] = true
	}
	return repo, nil
}

func (s *Site) getPermission(c *call) (any, error) {
	person := forgetest.Person(strings.ToLower(c.PathValue("username")))
	permission := "read"
	switch {
	case !canWrite(c.as):
		return nil, errForbidden
	case !slices.Contains(people(), person):
		return nil, errNotFound
	case person == Workflow:
		permission = "none"
	case person == forgetest.Owner:
		permission = "admin"
	case canWrite(person):
		permission = "write"
	}
	return object{"permission": permission, "user": object{"login": person}}, nil
}

func (s *Site) listRules(c *call) (any, error) {
	var rules []object
	for i, ruleset := range s.rulesets {
		if ruleset.Branch == c.PathValue("branch") {
			rules = append(rules, object{"type": ruleset.Rule, "ruleset_id": i + 1})
		}
	}
	return page(c, rules, func(rule object) object { return rule }), nil
}

func (s *Site) getRuleset(c *call) (any, error) {
	id, _ := strconv.Atoi(c.PathValue("ruleset_id"))
	if id < 1 || id > len(s.rulesets) {
		return nil, errNotFound
	}
	bypass := "never"
	if slices.Contains(s.rulesets[id-1].Bypass, c.as) {
		bypass = "always"
	}
	return object{"id": id, "enforcement": "active", "current_user_can_bypass": bypass}, nil
}

// listed returns the threads in the state and the order that a call asks for.
func listed(c *call, threads []*thread) []*thread {
	state := cmp.Or(c.FormValue("state"), "open")
	threads = where(threads, func(t *thread) bool { return state == "all" || state == restState(t) })
	if c.FormValue("direction") != "asc" {
		slices.Reverse(threads)
	}
	return threads
}

func (s *Site) listIssues(c *call) (any, error) {
	threads := listed(c, s.threads)
	for _, label := range strings.FieldsFunc(c.FormValue("labels"), func(r rune) bool { return r == ',' }) {
		threads = where(threads, func(t *thread) bool {
			return slices.ContainsFunc(t.labels, func(name string) bool { return strings.EqualFold(name, label) })
		})
	}
	return page(c, threads, s.restIssue), nil
}

func (s *Site) listEvents(c *call) (any, error) {
	events := slices.Clone(s.events)
	slices.Reverse(events)
	return page(c, events, func(e event) object {
		return object{"id": e.id, "event": e.kind, "actor": restUser(e.actor), "created_at": e.created, "issue": s.restIssue(e.thread)}
	}), nil
}

func (s *Site) patchIssue(c *call, t *thread) (any, error) {
	err := s.setOpen(c.as, t, given(c.input.State, restState(t)) == "open")
	return s.restIssue(t), err
}

func (s *Site) listComments(c *call, t *thread) (any, error) {
	return page(c, t.comments, restComment), nil
}

func (s *Site) postComment(c *call, t *thread) (any, error) {
	made, err := s.comment(c.as, t, *c.input.Body)
	if err != nil {
		return nil, err
	}
	return restComment(made), nil
}

func (s *Site) patchComment(c *call) (any, error) {
	for _, t := range s.threads {
		for _, comment := range t.comments {
			if strconv.FormatInt(comment.id, 10) != c.PathValue("comment_id") {
				continue
			}
			if comment.author != c.as && !canWrite(c.as) {
				return nil, errForbidden
			}
			if err := checkBody(*c.input.Body); err != nil {
				return nil, err
			}
			comment.body = *c.input.Body
			t.updated = s.now()
			return restComment(comment), nil
		}
	}
	return nil, errNotFound
}

// listPulls lets pull requests from forks through its filter, as GitHub does
// for forks in the repo's own organisation.
func (s *Site) listPulls(c *call) (any, error) {
	_, branch, filters := strings.Cut(c.FormValue("head"), ":")
	return page(c, where(listed(c, s.pulls()), func(t *thread) bool { return !filters || t.pull.branch == branch }), s.restPull), nil
}

func (s *Site) postPull(c *call) (any, error) {
	text := forge.Text{Title: given(c.input.Title, ""), Body: given(c.input.Body, "")}
	t, err := s.openPull(c.as, forge.NewPull{Text: text, Branch: *c.input.Head, Base: *c.input.Base})
	if err != nil {
		return nil, err
	}
	return s.restPull(t), nil
}

func (s *Site) getPull(_ *call, t *thread) (any, error) { return s.restPull(t), nil }

func (s *Site) patchPull(c *call, t *thread) (any, error) {
	base := given(c.input.Base, t.pull.base)
	if c.input.Base != nil && !t.isOpen() {
		return nil, invalid("Cannot change the base branch of a closed pull request")
	}
	if base != t.pull.base {
		if err := s.checkBranches(t.pull.branch, base); err != nil {
			return nil, err
		}
	}
	if err := s.edit(c.as, t, forge.Text{Title: given(c.input.Title, t.Title), Body: given(c.input.Body, t.Body)}); err != nil {
		return nil, err
	}
	t.pull.base = base
	return s.restPull(t), nil
}

func (s *Site) listReviews(c *call, t *thread) (any, error) {
	return page(c, where(t.pull.reviews, func(r *review) bool { return r.isShownTo(c.as) }), restReview), nil
}

func (s *Site) listLineComments(c *call, t *thread) (any, error) {
	lines := where(t.pull.lineComments(), func(line *lineComment) bool { return line.review.isShownTo(c.as) })
	return page(c, lines, func(line *lineComment) object { return restLineComment(line, t.pull.head) }), nil
}

func (s *Site) getStatus(c *call) (any, error) {
	statuses := where(s.statuses, func(status status) bool { return status.commit == c.PathValue("ref") })
	return object{"total_count": len(statuses), "statuses": page(c, statuses, func(status status) object {
		return object{"context": status.context, "state": status.state, "description": orNull(status.description)}
	})}, nil
}

func (s *Site) listCheckRuns(c *call) (any, error) {
	runs := where(s.checkRuns, func(run CheckRun) bool { return run.Commit == c.PathValue("ref") })
	return object{"total_count": len(runs), "check_runs": page(c, runs, restCheckRun)}, nil
}

func (s *Site) getCheckRun(c *call) (any, error) {
	run, err := s.checkRun(c.PathValue("check_run_id"))
	return restCheckRun(run), err
}

func (s *Site) listWorkflowRuns(c *call) (any, error) {
	runs := where(s.checkRuns, func(run CheckRun) bool { return run.Workflow != 0 && run.Commit == c.FormValue("head_sha") })
	return object{"total_count": len(runs), "workflow_runs": page(c, runs, func(run CheckRun) object {
		return object{"id": run.id, "check_suite_id": run.id, "workflow_id": run.Workflow, "event": "pull_request"}
	})}, nil
}

func (s *Site) listJobs(c *call) (any, error) {
	run, err := s.checkRun(c.PathValue("run_id"))
	return object{"total_count": 1, "jobs": page(c, []CheckRun{run}, restJob)}, err
}

func (s *Site) getLog(c *call) (any, error) {
	run, err := s.checkRun(c.PathValue("job_id"))
	switch {
	case err != nil || run.Workflow == 0:
		return nil, errNotFound
	case run.Output == "":
		return nil, refusal{http.StatusGone, "Gone"}
	}
	c.header.Set("Location", fmt.Sprintf("%s/%d?signature=secret", s.logsURL, run.id))
	return nil, nil
}
