package fakegithub

import (
	"cmp"
	"fmt"
	"time"

	"hench/internal/testkit/forgetest"
)

// orNull returns nil for a zero value.
func orNull[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

// restUser sets only the fields that matter to the tests, as does the rest of
// this file. checkReply adds the other required ones.
func restUser(person forgetest.Person) object {
	if person == Workflow {
		return object{"login": person, "type": "Bot"}
	}
	return object{"login": person, "type": "User"}
}

func (s *Site) restRepo() object {
	return object{"id": 1, "name": repoName, "full_name": fullName, "owner": restUser(forgetest.Owner), "html_url": s.url + "/" + fullName,
		"default_branch": defaultBranch, "has_issues": true, "private": s.settings.Private, "open_issues_count": len(where(s.threads, (*thread).isOpen))}
}

func restState(t *thread) string {
	if t.isOpen() {
		return "open"
	}
	return "closed"
}

func nodeID(t *thread) string { return fmt.Sprint("node-", t.number) }

func (s *Site) pageURL(t *thread) string {
	if t.pull != nil {
		return fmt.Sprintf("%s/%s/pull/%d", s.url, fullName, t.number)
	}
	return fmt.Sprintf("%s/%s/issues/%d", s.url, fullName, t.number)
}

func (s *Site) restThread(t *thread) object {
	return object{"number": t.number, "node_id": nodeID(t), "html_url": s.pageURL(t), "state": restState(t), "title": t.Title, "body": orNull(t.Body),
		"user": restUser(t.author), "created_at": t.created, "updated_at": t.updated, "closed_at": orNull(t.closed)}
}

func (s *Site) restIssue(t *thread) object {
	issue := s.restThread(t)
	issue["labels"] = each(t.labels, func(name string) object { return object{"name": name} })
	issue["comments"] = len(t.comments)
	if t.pull != nil {
		issue["pull_request"] = object{}
	} else if !s.settings.NoSummaries {
		issue["issue_dependencies_summary"] = object{"blocked_by": len(where(t.blockedBy, (*thread).isOpen)), "total_blocked_by": len(t.blockedBy)}
		issue["sub_issues_summary"] = object{"completed": len(t.subIssues) - len(where(t.subIssues, (*thread).isOpen)), "total": len(t.subIssues)}
	}
	return issue
}

func (s *Site) restPull(t *thread) object {
	p, from := t.pull, s.restRepo()
	if p.fromFork {
		from["id"] = 2
	}
	var merged time.Time
	if p.mergeCommit != "" {
		merged = t.closed
	}
	pull := s.restThread(t)
	pull["head"] = object{"ref": p.branch, "sha": p.head, "repo": from}
	pull["base"] = object{"ref": p.base, "sha": s.branches[p.base], "repo": s.restRepo()}
	pull["merged_at"] = orNull(merged)
	// Until the merge, GitHub names a trial merge.
	pull["merge_commit_sha"] = cmp.Or(p.mergeCommit, fmt.Sprintf("%040d", t.number))
	return pull
}

func restComment(c *comment) object {
	return object{"id": c.id, "user": restUser(c.author), "body": c.body, "created_at": c.created}
}

func restReview(r *review) object {
	review := object{"id": r.id, "user": restUser(r.author), "body": r.body, "state": r.state}
	if r.state != "PENDING" {
		review["submitted_at"] = r.created
	}
	return review
}

func restLineComment(line *lineComment, head string) object {
	c := restComment(&line.comment)
	c["pull_request_review_id"] = line.review.id
	c["path"] = line.path
	c["diff_hunk"] = line.hunk
	c["subject_type"] = "line"
	c["original_line"] = max(line.line, 1)
	if line.line == 0 {
		c["subject_type"] = "file"
	}
	if line.commit == head {
		c["line"] = c["original_line"]
	}
	if line.first != nil {
		c["in_reply_to_id"] = line.first.id
	}
	return c
}

func restJob(run CheckRun) object {
	job := object{"id": run.id, "name": run.Name, "head_sha": run.Commit, "status": "completed", "conclusion": orNull(run.Conclusion)}
	if run.Conclusion == "" {
		job["status"] = "in_progress"
	}
	return job
}

func restCheckRun(run CheckRun) object {
	check, output := restJob(run), object{"title": orNull(run.Title)}
	check["check_suite"] = object{"id": run.id}
	check["output"] = output
	check["app"] = object{"id": 1, "slug": "github-actions", "owner": restUser(forgetest.Owner)}
	if run.Workflow == 0 {
		check["app"] = object{"id": 2, "slug": "another-app", "owner": restUser(forgetest.Owner)}
		output["text"] = orNull(run.Output)
	}
	return check
}
