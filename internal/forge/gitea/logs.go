package gitea

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"hench/internal/forge"
	"hench/internal/forge/transport"
)

// jobPath returns "RUN/jobs/JOB" from the URL of the page of a workflow's job, "RUN" from that of its run, and otherwise "".
func jobPath(page string) string {
	_, path, _ := strings.Cut(page, "/actions/runs/")
	// A check may name any URL, and this becomes part of a request.
	if strings.Trim(strings.Replace(path, "/jobs/", "", 1), "0123456789") != "" {
		return ""
	}
	return path
}

// Log returns the output of a job of the forge's own workflows. In a private
// repo, only the owner's token can read it.
func (r *repo) Log(ctx context.Context, check forge.Check) (string, error) {
	commit, path, found := strings.Cut(check.LogID, " ")
	if !found {
		return "", nil
	}
	var log []byte
	job, err := r.findJob(ctx, commit, path)
	switch {
	case err == nil:
		log, err = result(r.api(transport.AsLog(ctx)).GetRepoActionJobLogs(r.owner, r.name, job))
	case isHidden(err):
		// Gitea 1.25 lists runs only to the repo's owner.
		log, err = r.publicLog(ctx, path)
	}
	if err != nil && !isHidden(err) {
		return "", fmt.Errorf("read the log of %q: %w", check.Name, err)
	}
	return forge.WithoutTimes(string(log)), nil
}

// publicLog downloads a log from the job's web page. That page ignores tokens,
// so this works only in a public repo.
func (r *repo) publicLog(ctx context.Context, path string) ([]byte, error) {
	req, err := http.NewRequestWithContext(transport.AsLog(ctx), http.MethodGet, r.site+r.path()+"/actions/runs/"+path+"/logs", nil)
	if err != nil {
		return nil, err
	}
	resp, err := r.http.Do(req)
	if err := transport.Error(resp, err); err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if isSignInPage := !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/plain"); isSignInPage {
		return nil, forge.ErrDenied
	}
	return io.ReadAll(resp.Body)
}

// findJob returns the API's id of the job at a page's path. The numbers in that
// path are not ids, so it compares the URLs of runs and jobs.
func (r *repo) findJob(ctx context.Context, commit, path string) (id int64, err error) {
	runs, err := allPages(func(page sdk.ListOptions) ([]*sdk.ActionWorkflowRun, *sdk.Response, error) {
		list, resp, err := r.api(ctx).ListRepoActionRuns(r.owner, r.name, sdk.ListRepoActionRunsOptions{ListOptions: page, HeadSHA: commit})
		return orZero(list).WorkflowRuns, resp, err
	})
	if err != nil {
		return 0, err
	}
	at := slices.IndexFunc(runs, func(run *sdk.ActionWorkflowRun) bool { return strings.HasPrefix(path, jobPath(run.HTMLURL)+"/") })
	if at < 0 {
		return 0, forge.ErrNotFound
	}
	jobs, err := allPages(func(page sdk.ListOptions) ([]*sdk.ActionWorkflowJob, *sdk.Response, error) {
		list, resp, err := r.api(ctx).ListRepoActionRunJobs(r.owner, r.name, runs[at].ID, sdk.ListRepoActionJobsOptions{ListOptions: page})
		return orZero(list).Jobs, resp, err
	})
	if err != nil {
		return 0, err
	}
	at = slices.IndexFunc(jobs, func(job *sdk.ActionWorkflowJob) bool { return jobPath(job.HTMLURL) == path })
	if at < 0 {
		return 0, forge.ErrNotFound
	}
	return jobs[at].ID, nil
}
