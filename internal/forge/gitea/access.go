package gitea

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"hench/internal/forge"
)

func (r *repo) Access(ctx context.Context) (forge.Access, error) {
	found, err := result(r.api(ctx).GetRepo(r.owner, r.name))
	if err != nil {
		return forge.Access{}, fmt.Errorf("read the repo %s/%s: %w", r.owner, r.name, err)
	}
	access := forge.Access{URL: found.HTMLURL, DefaultBranch: found.DefaultBranch, HasIssues: found.InternalTracker != nil, AutoMerge: true}
	if found.Permissions == nil || !found.Permissions.Push {
		access.Lacks = append(access.Lacks, "write access to the repo")
	}
	if !found.HasPullRequests || found.Archived {
		access.Lacks = append(access.Lacks, "a repo that takes pull requests")
	}
	if access.Lacks == nil {
		access.Lacks = r.missingScopes(ctx)
	}
	access.Self, err = r.self(ctx)
	return access, err
}

// missingScopes names the scopes for writing that the token lacks. Gitea does not tell a token its scopes,
// but it checks them before it looks for an object, so an edit of the number 0 reveals them and changes nothing.
func (r *repo) missingScopes(ctx context.Context) (missing []string) {
	if _, err := result(r.api(ctx).EditPullRequest(r.owner, r.name, 0, sdk.EditPullRequestOption{})); errors.Is(err, forge.ErrDenied) {
		missing = append(missing, "the scope write:repository")
	}
	if _, err := result(r.api(ctx).EditIssue(r.owner, r.name, 0, sdk.EditIssueOption{})); errors.Is(err, forge.ErrDenied) {
		missing = append(missing, "the scope write:issue")
	}
	return missing
}

// self returns the token's account. It returns "" for a token that has none, or
// lacks the scope to read it.
func (r *repo) self(ctx context.Context) (string, error) {
	user, err := result(r.api(ctx).GetMyUserInfo())
	switch {
	case isHidden(err), err == nil && user.ID == actionsID:
		return "", nil
	case err != nil:
		return "", fmt.Errorf("read the token's account: %w", err)
	}
	return user.UserName, nil
}

func (r *repo) RefusesPushes(ctx context.Context, branch string) (bool, error) {
	found, err := result(r.api(ctx).GetRepoBranch(r.owner, r.name, branch))
	switch {
	case errors.Is(err, forge.ErrNotFound):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("read the branch %q: %w", branch, err)
	}
	return found.Protected && !found.UserCanPush, nil
}

// CanWrite uses only calls that any writer may make, since only an admin may
// ask for another account's permission. In an organisation with a read-only
// team, such a token may be unable to prove that a writer can write. The user
// must then list that account.
func (r *repo) CanWrite(ctx context.Context, user forge.User) (bool, error) {
	if user.Login == "" {
		return false, nil
	}
	can, err := r.canWrite(ctx, user.Login)
	if err != nil {
		return false, fmt.Errorf("ask whether %q can write: %w", user.Login, err)
	}
	return can, nil
}

func (r *repo) canWrite(ctx context.Context, login string) (bool, error) {
	// An issue can be assigned to those who can write, the owner among them, and to the members of any team of the repo.
	assignees, err := result(r.api(ctx).GetAssignees(r.owner, r.name))
	if err != nil || !slices.ContainsFunc(assignees, func(user *sdk.User) bool { return strings.EqualFold(user.UserName, login) }) {
		return false, err
	}
	teams, err := result(r.api(ctx).GetRepoTeams(r.owner, r.name))
	if hasStatus(err, http.StatusMethodNotAllowed) {
		return true, nil // The owner is not an organisation.
	}
	if err != nil && !isHidden(err) {
		return false, err
	}
	if err == nil && !slices.ContainsFunc(teams, func(team *sdk.Team) bool { return !teamWrites(team) }) {
		return true, nil
	}
	return r.provenWriter(ctx, login, teams)
}

// provenWriter looks for proof that an assignee can write, and is not only in a
// read-only team. It tries several proofs, since a token may lack the right to
// any of them.
func (r *repo) provenWriter(ctx context.Context, login string, teams []*sdk.Team) (bool, error) {
	api := r.api(ctx)
	proofs := []func() (bool, error){
		func() (bool, error) {
			rights, err := result(api.CollaboratorPermission(r.owner, r.name, login))
			return err == nil && rights != nil && writes(rights.Permission), err
		},
		func() (bool, error) {
			rights, err := result(api.GetOrgPermissions(r.owner, login))
			return err == nil && rights != nil && rights.IsOwner, err
		},
		func() (bool, error) { return r.isOutsider(ctx, login) },
	}
	for _, team := range teams {
		if teamWrites(team) {
			proofs = append(proofs, func() (bool, error) {
				_, err := result(api.GetTeamMember(team.ID, login))
				return err == nil, err
			})
		}
	}
	for _, proof := range proofs {
		if proven, err := proof(); proven || err != nil && !isHidden(err) {
			return proven, err
		}
	}
	return false, nil
}

// isOutsider reports whether an account is known to be in none of the organisation's teams.
func (r *repo) isOutsider(ctx context.Context, login string) (bool, error) {
	self, err := r.self(ctx)
	if err != nil || self == "" {
		return false, err
	}
	// Only a member can see who is a private member.
	if _, err := result(r.api(ctx).CheckOrgMembership(r.owner, self)); err != nil {
		return false, err
	}
	_, err = result(r.api(ctx).CheckOrgMembership(r.owner, login))
	if errors.Is(err, forge.ErrNotFound) {
		return true, nil
	}
	return false, err
}

func teamWrites(team *sdk.Team) bool {
	isAdmin := team.Permission == sdk.AccessModeAdmin || team.Permission == sdk.AccessModeOwner
	return isAdmin || writes(sdk.AccessMode(team.UnitsMap[string(sdk.RepoUnitCode)]))
}

func writes(mode sdk.AccessMode) bool {
	return mode == sdk.AccessModeWrite || mode == sdk.AccessModeAdmin || mode == sdk.AccessModeOwner
}
