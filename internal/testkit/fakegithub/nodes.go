package fakegithub

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"hench/internal/testkit/forgetest"
)

var noSuchNode = graphError{Type: "NOT_FOUND", Message: "Could not resolve to a node"}

// graphRoot has the fields of both Query and Mutation.
func (s *Site) graphRoot(as forgetest.Person) object {
	return object{
		"repository": func(args object) any {
			if !isThisRepo(args["owner"], args["name"]) {
				return noSuchNode
			}
			return s.repoNode()
		},
		"nodes": func(args object) any {
			var nodes []any
			for _, id := range args["ids"].([]any) {
				nodes = append(nodes, s.node(numberOf(id), ""))
			}
			return nodes
		},
		"enablePullRequestAutoMerge": func(args object) any {
			input := args["input"].(object)
			return s.setAutoMerge(as, input, &autoMerge{as, fmt.Sprint(input["mergeMethod"])})
		},
		"dequeuePullRequest": func(args object) any {
			t, err := s.thread(numberOf(args["input"].(object)["id"]))
			if err != nil || t.pull == nil || !t.pull.queued || !canWrite(as) {
				return noSuchNode
			}
			t.pull.queued = false
			return object{"clientMutationId": nil}
		},
		"disablePullRequestAutoMerge": func(args object) any { return s.setAutoMerge(as, args["input"].(object), nil) },
	}
}

func numberOf(nodeID any) int {
	number, _ := strconv.Atoi(strings.TrimPrefix(fmt.Sprint(nodeID), "node-"))
	return number
}

// node returns the thread with a number. If typeName is not empty, the thread
// must have that type.
func (s *Site) node(number int, typeName string) any {
	t, err := s.thread(number)
	if err != nil {
		return noSuchNode
	}
	if node := s.threadNode(t); typeName == "" || node["__typename"] == typeName {
		return node
	}
	return noSuchNode
}

func (s *Site) setAutoMerge(as forgetest.Person, input object, to *autoMerge) any {
	t, err := s.thread(numberOf(input["pullRequestId"]))
	var reason string
	switch {
	case err != nil || t.pull == nil:
		return noSuchNode
	case !canWrite(as):
		return graphError{Type: "FORBIDDEN", Message: errForbidden.message}
	case !t.isOpen():
		reason = "Pull request is closed"
	case to == nil && t.pull.autoMerge == nil:
		reason = "Can't disable auto-merge for this pull request"
	case to != nil && s.rulesAllowMerge(t.pull):
		reason = fmt.Sprintf("Pull request is in %s status", strings.ToLower(s.mergeState(t.pull)))
	case to != nil && s.settings.SquashOnly && to.method != "SQUASH":
		reason = "This merge method is not allowed on this repository"
	default:
		t.pull.autoMerge = to
		return object{"clientMutationId": nil}
	}
	return graphError{Type: "UNPROCESSABLE", Message: reason}
}

func (s *Site) repoNode() object {
	return object{
		"autoMergeAllowed":         true,
		"viewerDefaultMergeMethod": "MERGE",
		"mergeCommitAllowed":       !s.settings.SquashOnly,
		"squashMergeAllowed":       true,
		"rebaseMergeAllowed":       false,
		"issue":                    func(args object) any { return s.node(intArg(args, "number"), "Issue") },
		"pullRequest":              func(args object) any { return s.node(intArg(args, "number"), "PullRequest") },
		"pullRequests": func(args object) any {
			return connection(args, where(s.pulls(), func(t *thread) bool { return allows(args, "states", graphState(t)) }), s.threadNode)
		},
		"ref": func(args object) any {
			return s.refNode(strings.TrimPrefix(fmt.Sprint(args["qualifiedName"]), "refs/heads/"))
		},
	}
}

func (s *Site) refNode(branch string) object {
	if s.branches[branch] == "" {
		return nil
	}
	ref := object{"target": object{"__typename": "Commit", "oid": s.branches[branch]}, "refUpdateRule": nil}
	if checks, protected := s.protections[branch]; protected {
		ref["refUpdateRule"] = object{"viewerCanPush": false, "requiredApprovingReviewCount": 0, "requiredStatusCheckContexts": checks}
	}
	return ref
}

func graphState(t *thread) string { return strings.ToUpper(string(t.state())) }

func (s *Site) threadNode(t *thread) object {
	node := object{"id": nodeID(t), "number": t.number, "url": s.pageURL(t), "state": graphState(t), "title": t.Title, "body": t.Body,
		"updatedAt": t.updated, "repository": object{"nameWithOwner": cmp.Or(t.repo, fullName)}}
	if t.pull != nil {
		maps.Copy(node, s.pullFields(t))
	} else {
		maps.Copy(node, s.issueFields(t))
	}
	return node
}

func (s *Site) issueFields(t *thread) object {
	versions := slices.Clone(t.versions)
	slices.Reverse(versions)
	var lastEdited time.Time
	if len(versions) > 0 {
		lastEdited = versions[0].edited
	}
	return object{
		"__typename":          "Issue",
		"lastEditedAt":        orNull(lastEdited),
		"includesCreatedEdit": len(versions) > 0,
		"blockedBy":           func(args object) any { return connection(args, t.blockedBy, s.threadNode) },
		"subIssues":           func(args object) any { return connection(args, t.subIssues, s.threadNode) },
		"userContentEdits": func(args object) any {
			return connection(args, versions, func(v version) object {
				return object{"editedAt": v.edited, "deletedAt": orNull(v.deleted), "diff": orNull(v.body)}
			})
		},
		"timelineItems": func(args object) any {
			return connection(args, where(t.events, func(e event) bool { return allows(args, "itemTypes", e.itemType()) }), eventNode)
		},
	}
}

// itemType returns the event's kind as GraphQL's filter names it.
func (e event) itemType() string {
	if e.kind == "renamed" {
		return "RENAMED_TITLE_EVENT"
	}
	return strings.ToUpper(e.kind) + "_EVENT"
}

func eventNode(e event) object {
	var typeName string
	for word := range strings.SplitSeq(e.itemType(), "_") {
		typeName += word[:1] + strings.ToLower(word[1:])
	}
	actor := object{"__typename": restUser(e.actor)["type"], "login": strings.TrimSuffix(string(e.actor), "[bot]")}
	return object{"__typename": typeName, "createdAt": e.created, "actor": actor, "label": object{"name": e.label}, "previousTitle": e.from, "currentTitle": e.to}
}

func (s *Site) pullFields(t *thread) object {
	p := t.pull
	var checks, auto object
	if results := s.results(p.head); len(results) > 0 {
		checks = object{"state": rollup(results)}
	}
	if p.autoMerge != nil {
		auto = object{"mergeMethod": p.autoMerge.method}
	}
	return object{
		"__typename":         "PullRequest",
		"isCrossRepository":  p.fromFork,
		"isInMergeQueue":     p.queued,
		"headRefName":        p.branch,
		"headRefOid":         p.head,
		"baseRefName":        p.base,
		"baseRef":            s.refNode(p.base),
		"statusCheckRollup":  checks,
		"autoMergeRequest":   auto,
		"totalCommentsCount": len(t.comments) + len(p.lineComments()),
		"mergeStateStatus": func(object) any {
			if s.settings.MergeStatesUnknown {
				return "UNKNOWN"
			}
			return s.mergeState(p)
		},
		"reviews": func(args object) any {
			return connection(args, where(p.reviews, func(r *review) bool { return allows(args, "states", r.state) }), func(*review) object { return object{} })
		},
		"reviewThreads": func(args object) any {
			return connection(args, where(p.lineComments(), func(line *lineComment) bool { return line.first == nil }), p.threadNode)
		},
	}
}

func (p *pull) threadNode(first *lineComment) object {
	lines := where(p.lineComments(), func(line *lineComment) bool { return line == first || line.first == first })
	return object{"isResolved": first.resolved, "comments": func(args object) any {
		return connection(args, lines, func(line *lineComment) object { return object{"fullDatabaseId": strconv.FormatInt(line.id, 10)} })
	}}
}
