package github

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"hench/internal/forge"
)

// GitHub numbers each kind of comment separately, so an id starts with its
// kind.
const (
	conversationKind = "comment/"
	reviewKind       = "review/"
	lineKind         = "line/"
)

func commentID(kind string, id int64) forge.CommentID {
	return forge.CommentID(kind + strconv.FormatInt(id, 10))
}

// numberIn returns the number in an id of a kind.
func numberIn(id, kind string) (int64, bool) {
	digits, isKind := strings.CutPrefix(id, kind)
	number, err := strconv.ParseInt(digits, 10, 64)
	return number, isKind && err == nil
}

func (r *repo) Comments(ctx context.Context, number int) ([]forge.Comment, error) {
	listed, err := allPages(func(page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
		return r.rest.Issues.ListComments(ctx, r.owner, r.name, number, &gh.IssueListCommentsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, fmt.Errorf("list the comments on #%d: %w", number, err)
	}
	var comments []forge.Comment
	for _, c := range listed {
		comments = append(comments, forge.Comment{
			ID:      commentID(conversationKind, c.GetID()),
			Author:  userOf(c.User),
			Body:    c.GetBody(),
			Created: c.GetCreatedAt().Time,
		})
	}
	return comments, nil
}

func (r *repo) AddComment(ctx context.Context, number int, body string) error {
	if _, err := checked(r.rest.Issues.CreateComment(ctx, r.owner, r.name, number, gh.IssueCommentRequest{Body: body})); err != nil {
		return fmt.Errorf("comment on #%d: %w", number, err)
	}
	return nil
}

func (r *repo) EditComment(ctx context.Context, id forge.CommentID, body string) error {
	number, ok := numberIn(string(id), conversationKind)
	if !ok {
		return fmt.Errorf("edit comment %q: %w in a conversation", id, forge.ErrNotFound)
	}
	if _, err := checked(r.rest.Issues.UpdateComment(ctx, r.owner, r.name, number, gh.IssueCommentRequest{Body: body})); err != nil {
		return fmt.Errorf("edit comment %q: %w", id, err)
	}
	return nil
}
