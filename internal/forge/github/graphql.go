package github

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"hench/internal/forge"
	"hench/internal/forge/transport"
)

// variables has the variables of all operations. Each operation sets only those
// that it declares.
type variables struct {
	Owner  string   `json:"owner,omitempty"`
	Name   string   `json:"name,omitempty"`
	Number int      `json:"number,omitempty"`
	Ref    string   `json:"ref,omitempty"`
	After  string   `json:"after,omitempty"`
	ID     string   `json:"id,omitempty"`
	IDs    []string `json:"ids,omitempty"`
	Method string   `json:"method,omitempty"`
}

type pageInfo struct {
	HasNextPage, HasPreviousPage bool
	EndCursor                    string
}

// connection is a page of a list.
type connection[T any] struct {
	PageInfo   pageInfo
	TotalCount int
	Nodes      []T
}

// errNoSuchField says that an Enterprise Server is too old for a query.
var errNoSuchField = errors.New("this version of GitHub lacks a field")

// graphError is one of a reply's errors. GitHub sends them with status 200.
type graphError struct {
	Type       string
	Message    string
	Path       []json.RawMessage
	Extensions struct{ Code string }
}

func (e graphError) err() error {
	var kind error
	switch {
	case e.Type == "NOT_FOUND":
		kind = forge.ErrNotFound
	case e.Type == "FORBIDDEN", e.Type == "INSUFFICIENT_SCOPES":
		kind = forge.ErrDenied
	case e.Extensions.Code == "undefinedField":
		kind = errNoSuchField
	case e.isLimit(), e.Type == "SERVICE_UNAVAILABLE", e.Type == "INTERNAL", strings.HasPrefix(e.Message, "Something went wrong"):
		kind = forge.ErrUnavailable
	default:
		return errors.New(e.Message)
	}
	return fmt.Errorf("%w: %s", kind, e.Message)
}

func (e graphError) isLimit() bool {
	return strings.HasPrefix(e.Type, "RATE_LIMIT") || strings.Contains(e.Message, "rate limit")
}

// hides reports whether the error can be ignored. It can if a node that was
// asked for by id is gone, or if the token cannot see something at or below one
// of the fields.
func (e graphError) hides(fields []string) bool {
	if e.Type == "NOT_FOUND" && len(e.Path) == 2 && string(e.Path[0]) == `"nodes"` {
		return true
	}
	return (e.Type == "NOT_FOUND" || e.Type == "FORBIDDEN") && slices.ContainsFunc(e.Path, func(step json.RawMessage) bool {
		return slices.Contains(fields, strings.Trim(string(step), `"`))
	})
}

// query reads by GraphQL. What the token cannot see at or below the optional fields is left zero.
func query[T any](ctx context.Context, r *repo, text string, vars variables, optional ...string) (T, error) {
	return post[T](transport.AsRead(ctx), r, text, vars, optional)
}

func (r *repo) mutate(ctx context.Context, text string, vars variables) error {
	_, err := post[struct{}](ctx, r, text, vars, nil)
	return err
}

func post[T any](ctx context.Context, r *repo, text string, vars variables, optional []string) (data T, err error) {
	var reply struct {
		Data   json.RawMessage
		Errors []graphError
	}
	req, err := r.rest.NewRequest(ctx, http.MethodPost, r.graphQLURL, struct {
		Query     string    `json:"query"`
		Variables variables `json:"variables"`
	}{text, vars})
	if err != nil {
		return data, err
	}
	if err := errorOf(r.rest.Do(req, &reply)); err != nil {
		return data, err
	}
	for _, fault := range reply.Errors {
		if !fault.hides(optional) {
			return data, fault.err()
		}
	}
	// A reply without data must not pass for an empty list.
	if string(reply.Data) == "null" || json.Unmarshal(reply.Data, &data) != nil {
		return data, fmt.Errorf("%w: its reply does not hold what was asked for", forge.ErrUnavailable)
	}
	return data, nil
}

// readNodes runs a query of the field "nodes" on batches of ids, and calls each
// for every node that still exists. A batch must be answered within GitHub's
// limit of 10 seconds. Related issues and merge states that the token cannot
// see are left zero.
func readNodes[T any](ctx context.Context, r *repo, text string, ids []string, batchSize int, each func(id string, node T)) error {
	for batch := range slices.Chunk(ids, batchSize) {
		data, err := query[struct{ Nodes []*T }](ctx, r, text, variables{IDs: batch}, "related", "mergeStateStatus")
		if err != nil {
			return err
		}
		if len(data.Nodes) != len(batch) {
			return fmt.Errorf("%w: it returned %d nodes of %d", forge.ErrUnavailable, len(data.Nodes), len(batch))
		}
		for i, node := range data.Nodes {
			if node != nil {
				each(batch[i], *node)
			}
		}
	}
	return nil
}
