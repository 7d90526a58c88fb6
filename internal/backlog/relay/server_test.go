package relay

import (
	"encoding/json"
	"testing"

	"hench/internal/backlog"
)

// FuzzRequest checks that no request from an agent accepts a filed task, or completes the user's.
func FuzzRequest(f *testing.F) {
	f.Add(`{"Operation":"update","Ref":"FILED","Force":true,"Change":{"Status":"pending"}}`)
	f.Add(`{"Operation":"update","Ref":"FILED","Change":{"Title":"Other","Accept":true}}`)
	f.Add(`{"Operation":"update","Ref":"FILED","Change":{"Status":"completed"}}`)
	f.Add(`{"Operation":"add","Task":{"Title":"More","Description":"- [ ] Inner"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		b := &backlog.Backlog{Store: checklist(t, t.TempDir()), Claims: backlog.NoClaims{}}
		agent := backlog.Agent{Backlog: b}
		filed, err := agent.Add("", backlog.Task{Title: "Filed"})
		check(t, err)
		var req request
		if json.Unmarshal([]byte(text), &req) != nil {
			return
		}
		if req.Ref == "FILED" {
			req.Ref = string(filed)
		}
		_, _ = write(agent, req) // a refusal is fine
		v, err := b.View()
		check(t, err)
		if ready := v.Ready(backlog.Filter{}); len(ready) != 1 || ready[0].Title != "First" {
			t.Fatalf("the ready tasks are %+v", ready)
		}
	})
}
