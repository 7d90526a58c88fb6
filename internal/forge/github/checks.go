package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	gh "github.com/google/go-github/v93/github"

	"hench/internal/forge"
)

// These prefixes of a LogID say where the output is.
const (
	jobLog    = "job/" // a job of GitHub Actions, which has the id of its check run
	runOutput = "run/" // the text that another app gave its check run
)

func (r *repo) Checks(ctx context.Context, commit string) ([]forge.Check, error) {
	statuses, err := r.statuses(ctx, commit)
	if err != nil {
		return nil, fmt.Errorf("list the statuses of %s: %w", commit, err)
	}
	var runs []forge.Check
	if !r.checkRunsDenied.Load() {
		if runs, err = r.checkRuns(ctx, commit); errors.Is(err, forge.ErrDenied) {
			r.checkRunsDenied.Store(true)
		}
	}
	// No fine-grained token may read a private repo's check runs, but one may read the jobs behind them.
	if r.checkRunsDenied.Load() {
		runs, err = r.jobs(ctx, commit)
	}
	if err != nil {
		return nil, fmt.Errorf("list the checks of %s: %w", commit, err)
	}
	checks := slices.Concat(statuses, runs)
	slices.SortStableFunc(checks, func(a, b forge.Check) int { return cmp.Compare(a.Name, b.Name) })
	return checks, nil
}

func (r *repo) statuses(ctx context.Context, commit string) ([]forge.Check, error) {
	statuses, err := allPages(func(page gh.ListOptions) ([]*gh.RepoStatus, *gh.Response, error) {
		combined, resp, err := r.rest.Repositories.GetCombinedStatus(ctx, r.owner, r.name, commit, &page)
		return combined.GetStatuses(), resp, err
	})
	var checks []forge.Check
	for _, status := range statuses {
		checks = append(checks, forge.Check{Name: status.GetContext(), State: checkState(status.GetState()), Description: status.GetDescription()})
	}
	return checks, err
}

// checkState converts a status's state, or a check run's conclusion. The
// conclusion is empty until the run has ended.
func checkState(result string) forge.CheckState {
	switch result {
	case "failure", "error", "timed_out", "startup_failure":
		return forge.Failed
	case "", "pending", "action_required":
		return forge.Pending
	default:
		return forge.Passed
	}
}

func (r *repo) checkRuns(ctx context.Context, commit string) ([]forge.Check, error) {
	runs, err := allPages(func(page gh.ListOptions) ([]*gh.CheckRun, *gh.Response, error) {
		list, resp, err := r.rest.Checks.ListCheckRunsForRef(ctx, r.owner, r.name, commit, &gh.ListCheckRunsOptions{ListOptions: page})
		return list.GetCheckRuns(), resp, err
	})
	if err != nil {
		return nil, err
	}

	// Each run of a workflow is a suite, and GitHub lists the latest check runs
	// of every suite. A repeated name is either a re-run of one job, or a job
	// in another workflow. Only the list of workflow runs tells which.
	workflows := map[int64]workflowKey{}
	key := func(run *gh.CheckRun) checkKey {
		return checkKey{run.GetApp().GetID(), run.GetName(), workflows[run.GetCheckSuite().GetID()]}
	}
	if len(latest(runs, key)) < len(runs) {
		workflowRuns, err := r.workflowRuns(ctx, commit)
		if err != nil && !errors.Is(err, forge.ErrDenied) && !errors.Is(err, forge.ErrNotFound) {
			return nil, err
		}
		for _, run := range workflowRuns {
			workflows[run.GetCheckSuiteID()] = workflowOf(run)
		}
	}

	var checks []forge.Check
	for _, run := range latest(runs, key) {
		check := forge.Check{Name: run.GetName(), State: checkState(run.GetConclusion()), Description: run.GetOutput().GetTitle()}
		if run.GetApp().GetSlug() == "github-actions" {
			check.LogID = jobLog + strconv.FormatInt(run.GetID(), 10)
		} else if outputText(run) != "" {
			check.LogID = runOutput + strconv.FormatInt(run.GetID(), 10)
		}
		checks = append(checks, check)
	}
	return checks, nil
}

func (r *repo) jobs(ctx context.Context, commit string) ([]forge.Check, error) {
	runs, err := r.workflowRuns(ctx, commit)
	if err != nil {
		return nil, err
	}
	var checks []forge.Check
	for _, run := range latest(runs, workflowOf) {
		jobs, err := allPages(func(page gh.ListOptions) ([]*gh.WorkflowJob, *gh.Response, error) {
			list, resp, err := r.rest.Actions.ListWorkflowJobs(ctx, r.owner, r.name, run.GetID(), &gh.ListWorkflowJobsOptions{ListOptions: page})
			return list.GetJobs(), resp, err
		})
		if err != nil {
			return nil, err
		}
		for _, job := range jobs {
			checks = append(checks, forge.Check{Name: job.GetName(), State: checkState(job.GetConclusion()), LogID: jobLog + strconv.FormatInt(job.GetID(), 10)})
		}
	}
	return checks, nil
}

func (r *repo) workflowRuns(ctx context.Context, commit string) ([]*gh.WorkflowRun, error) {
	return allPages(func(page gh.ListOptions) ([]*gh.WorkflowRun, *gh.Response, error) {
		list, resp, err := r.rest.Actions.ListRepositoryWorkflowRuns(ctx, r.owner, r.name,
			&gh.ListWorkflowRunsOptions{HeadSHA: commit, ExcludePullRequests: true, ListOptions: page})
		return list.GetWorkflowRuns(), resp, err
	})
}

// workflowKey is the same for the runs of a workflow that replace each other.
type workflowKey struct {
	id    int64
	event string
}

func workflowOf(run *gh.WorkflowRun) workflowKey {
	return workflowKey{run.GetWorkflowID(), run.GetEvent()}
}

// checkKey is the same for the check runs that replace each other.
type checkKey struct {
	app      int64
	name     string
	workflow workflowKey
}

// latest returns the item with the highest id for each key, newest first.
func latest[T interface{ GetID() int64 }, K comparable](items []T, key func(T) K) []T {
	seen := map[K]bool{}
	newestFirst := slices.SortedFunc(slices.Values(items), func(a, b T) int { return cmp.Compare(b.GetID(), a.GetID()) })
	var kept []T
	for _, item := range newestFirst {
		if !seen[key(item)] {
			seen[key(item)] = true
			kept = append(kept, item)
		}
	}
	return kept
}
