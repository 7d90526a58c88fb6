//go:build unix

package control

import (
	"slices"
	"testing"
)

func TestRequestWakesItsRun(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	board, err := BoardOf("repo")
	if err != nil {
		t.Fatal(err)
	}
	post, err := board.Post(Run{ID: "night"})
	if err != nil {
		t.Fatal(err)
	}
	defer post.Close()

	for _, request := range []Request{Pause, Resume} {
		if err := post.Send(request); err != nil {
			t.Fatal(err)
		}
		<-post.Woken
		if got := slices.Collect(post.Requests()); !slices.Equal(got, []Request{request}) {
			t.Errorf("the run finds %q, want only %q", got, request)
		}
	}
}
