package core_test

import (
	"testing"
	"time"

	"hench/internal/core"
)

func TestFallbackModelDoesNotLiftTheReserve(t *testing.T) {
	s := core.State{Policy: core.Policy{Reserve: 0.25, FallbackModel: true}, Now: noon, Agents: make([]core.AgentState, 2)}
	s.NoteCall(0, core.Worked{Windows: []core.Window{{Used: 0.9, Reset: noon.Add(time.Hour)}}})
	s.NoteCall(0, core.Worked{Outcome: core.Limited, Reset: noon.Add(2 * time.Hour)}) // a call that was under way too
	s.NoteCall(1, core.Worked{})
	if agent, pause := s.ReadyAgent(); pause == nil || pause.Why != core.ReserveWait {
		t.Errorf("got agent %d and pause %v, want a wait for the reserve", agent, pause)
	}
}
