package taskfile

import (
	"regexp"
	"testing"

	"hench/internal/backlog"
)

func TestResetWritesWhatUpdateWould(t *testing.T) {
	files, stores := samples(t)
	stamps := regexp.MustCompile(`\d{4}-\d\d-\d\d[T ][\d:.]+`)
	for _, name := range stores {
		t.Run(name, func(t *testing.T) {
			atOnce, oneByOne := open(t, newProject(t), name, files), open(t, newProject(t), name, files)
			ids := atOnce.openIDs()
			for i, id := range ids {
				status := []backlog.Status{backlog.Deferred, backlog.Failing}[i%2]
				atOnce.set(id, status)
				oneByOne.set(id, status)
			}
			for _, id := range ids {
				oneByOne.set(id, backlog.Pending)
			}
			check(t, atOnce.Reset(ids))
			same(t, atOnce.describe(), oneByOne.describe())
			same(t, stamps.ReplaceAllString(atOnce.text(), ""), stamps.ReplaceAllString(oneByOne.text(), ""))
		})
	}
}
