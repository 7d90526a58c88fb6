package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	gh "github.com/google/go-github/v93/github"

	"hench/internal/forge"
)

// protectionQuery asks what a classic branch protection enforces on the token's
// account. REST shows that only to admins.
const protectionQuery = `query($owner: String!, $name: String!, $ref: String!) {
  repository(owner: $owner, name: $name) {
    ref(qualifiedName: $ref) { refUpdateRule { viewerCanPush requiredApprovingReviewCount requiredStatusCheckContexts } }
  }
}`

type protection struct {
	ViewerCanPush                bool
	RequiredApprovingReviewCount int
	RequiredStatusCheckContexts  []string
}

func (p *protection) refusesPushes() bool {
	return p != nil && (!p.ViewerCanPush || p.RequiredApprovingReviewCount > 0 || len(p.RequiredStatusCheckContexts) > 0)
}

func (r *repo) RefusesPushes(ctx context.Context, branch string) (bool, error) {
	data, err := query[struct {
		Repository struct {
			Ref *struct{ RefUpdateRule *protection }
		}
	}](ctx, r, protectionQuery, variables{Owner: r.owner, Name: r.name, Ref: "refs/heads/" + branch}, "refUpdateRule")
	if err != nil {
		return false, fmt.Errorf("read the protection of %q: %w", branch, err)
	}
	ref := data.Repository.Ref
	if ref != nil && ref.RefUpdateRule.refusesPushes() {
		return true, nil
	}
	refuses, err := r.rulesetsRefuse(ctx, branch, ref != nil)
	if err != nil {
		return false, fmt.Errorf("read the rulesets of %q: %w", branch, err)
	}
	return refuses, nil
}

// branchRule is all that hench needs of a rule. The client's own type has a list for each kind.
type branchRule struct {
	Type      string
	RulesetID int64 `json:"ruleset_id"`
}

// refusesPushes reports whether the rule blocks every direct push of a new
// commit.
func (rule branchRule) refusesPushes(branchExists bool) bool {
	if !branchExists {
		return rule.Type == "creation"
	}
	return slices.Contains([]string{"update", "pull_request", "merge_queue", "required_status_checks", "required_deployments", "workflows", "code_scanning"}, rule.Type)
}

func (r *repo) rulesetsRefuse(ctx context.Context, branch string, branchExists bool) (bool, error) {
	rules, err := allPages(func(page gh.ListOptions) (rules []branchRule, resp *gh.Response, err error) {
		path := fmt.Sprintf("repos/%s/%s/rules/branches/%s?page=%d&per_page=%d", r.owner, r.name, url.PathEscape(branch), page.Page, page.PerPage)
		req, err := r.rest.NewRequest(ctx, http.MethodGet, path, nil)
		if err != nil {
			return nil, nil, err
		}
		resp, err = r.rest.Do(req, &rules)
		return rules, resp, err
	})
	// A private repo on the free plan has no rulesets, and answers 403.
	if errors.Is(err, forge.ErrNotFound) || errors.Is(err, forge.ErrDenied) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	for _, rule := range rules {
		if !rule.refusesPushes(branchExists) {
			continue
		}
		ruleset, err := checked(r.rest.Repositories.GetRuleset(ctx, r.owner, r.name, rule.RulesetID, true))
		if err != nil {
			return false, err
		}
		if mode := ruleset.CurrentUserCanBypass; mode == nil || *mode != gh.BypassModeAlways && *mode != gh.BypassModeExempt {
			return true, nil
		}
	}
	return false, nil
}
