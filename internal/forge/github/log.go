package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"hench/internal/forge"
	"hench/internal/forge/transport"
)

func (r *repo) Log(ctx context.Context, check forge.Check) (log string, err error) {
	if id, ok := numberIn(check.LogID, jobLog); ok {
		log, err = r.jobLog(ctx, id)
	} else if id, ok := numberIn(check.LogID, runOutput); ok {
		var run *gh.CheckRun
		run, err = checked(r.rest.Checks.GetCheckRun(ctx, r.owner, r.name, id))
		log = outputText(run)
	}
	// A log expires, and a check run that a workflow made by the API never had one.
	if err != nil && !errors.Is(err, forge.ErrNotFound) {
		return "", fmt.Errorf("read the log of %q: %w", check.Name, err)
	}
	return log, nil
}

// outputText returns a check run's own output. It is shorter than forge.MaxLog,
// since GitHub accepts at most 65,535 characters for each part.
func outputText(run *gh.CheckRun) string {
	return strings.TrimSpace(run.GetOutput().GetSummary() + "\n\n" + run.GetOutput().GetText())
}

// jobLog downloads a job's log. GitHub redirects to another host, to which the
// transport sends no token.
func (r *repo) jobLog(ctx context.Context, id int64) (string, error) {
	req, err := r.rest.NewRequest(transport.AsLog(ctx), http.MethodGet, fmt.Sprintf("repos/%s/%s/actions/jobs/%d/logs", r.owner, r.name, id), nil)
	if err != nil {
		return "", err
	}
	var log strings.Builder
	if err := errorOf(r.rest.Do(req, &log)); err != nil {
		return "", err
	}
	return forge.WithoutTimes(log.String()), nil
}
