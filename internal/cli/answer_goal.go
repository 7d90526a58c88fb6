package cli

import (
	"fmt"

	"hench/internal/goal"
)

// howToAnswer shows a goal's question, and the way on from it.
func howToAnswer(q *goal.Question) string {
	return fmt.Sprintf("%s\nAnswer it, and then give the same `hench goal` command again:\n  hench answer %s \"…\"", q.Text, q.Run)
}
