package claude

import (
	"errors"
	"strings"
	"testing"

	"hench/internal/agent"
	"hench/internal/proc"
	"hench/internal/testkit/agenttest"
)

func TestOnlyTheLastTurnsAnswerCounts(t *testing.T) {
	const (
		working = begin + `{"type":"system","subtype":"background_tasks_changed","tasks":[{"task_id":"a"}]}` + "\n"
		woken   = `{"type":"system","subtype":"background_tasks_changed","tasks":[]}` + "\n" + begin
		interim = `{"type":"result","subtype":"success","structured_output":{"success":true,"summary":"interim"}}` + "\n"
	)
	for name, tc := range map[string]struct {
		playback
		want string
	}{
		"after a command":          {playback{stdout: working + interim + woken + answer + "}"}, "done"},
		"held back for a subagent": {playback{stdout: working + woken + interim + answer + "}"}, "done"},
		"a server never ends":      {playback{stdout: working + interim, err: proc.ErrIdle}, "interim"},
		"out of time in the turn":  {playback{stdout: working + interim + woken, err: proc.ErrTimeout}, "ordinary"},
		"a limit in the turn":      {playback{stdout: working + woken + rejected + interim + failed("no")}, "limit 10:36"},
		"no answer in the turn":    {playback{stdout: working + interim + woken + `{"type":"result","subtype":"success"}`}, "no error"},
	} {
		reply, err := tc.call(t, "")
		got := describe(err)
		if err == nil && reply.Result != nil {
			got = reply.Result.Summary
		}
		if got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}

func TestRefusalsAreSortedByTheirCodes(t *testing.T) {
	for codes, want := range map[string]agent.Cause{
		`"error":"invalid_request","api_error_status":400,"api_error":"claude_code_version_too_old"`: agent.OldVersion,
		`"error":"invalid_request","api_error_status":400,"api_error":"org_disabled_credential"`:     agent.AccountBlocked,
		`"error":"oauth_org_not_allowed","api_error_status":403`:                                     agent.AccountBlocked,
		`"error":"server_error"`: agent.Outage, // as when another process is refreshing the login
	} {
		const words = "Rate limit. Try later, or sign in again."
		stream := begin + `{"type":"assistant",` + codes + `,"message":{"content":[{"text":"` + words + `"}]}}` + "\n" + failed(words)

		reply, err := playback{stdout: stream, err: agenttest.Exit(1)}.call(t, "")

		got, _ := errors.AsType[*agent.Error](err)
		wanted, _ := errors.AsType[*agent.Error](New(agent.Options{}).Sort(agent.Failure{Cause: want}))
		if got == nil || got.Class != wanted.Class || got.Fix != wanted.Fix || !strings.Contains(got.Message, words) || reply.Heard {
			t.Errorf("%s: got %#v and %+v", codes, err, reply)
		}
	}
}
