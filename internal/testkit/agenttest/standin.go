package agenttest

import (
	"io"
	"os"
	"testing"
	"time"

	"hench/internal/agent"
	"hench/internal/proc"
)

const standInVar = "STAND_IN_SCRIPT"

// MainWithStandIn is the TestMain of a package whose test binary also stands in for an agent's program.
// standIn is given the script of StandIn.
func MainWithStandIn(m *testing.M, standIn func(script string)) {
	proc.ServeIfKeeper()
	if script, ok := os.LookupEnv(standInVar); ok {
		standIn(script)
		return
	}
	os.Exit(m.Run())
}

// StandIn returns the scene in which the agent's program is the test binary, which plays script.
func StandIn(script string, newAgent func(program string) agent.Agent) Scene {
	return func(t *testing.T, req *agent.Request) agent.Agent {
		self, err := os.Executable()
		if err != nil {
			t.Fatal(err)
		}
		req.Env = []string{standInVar + "=" + script}
		return newAgent(self)
	}
}

// Set returns the scene's agent, which is closed at the end of the test, and a request for it.
func Set(t *testing.T, scene Scene) (Resident, agent.Request) {
	req := newRequest(t)
	a := scene(t, &req).(Resident)
	t.Cleanup(func() { a.Close() })
	return a, req
}

// Resident is an agent whose process stays between calls.
type Resident interface {
	agent.Agent
	io.Closer
}

func newRequest(t *testing.T) agent.Request {
	return agent.Request{
		Prompt: "Do the task.", Dir: t.TempDir(), Access: agent.Access{Open: true}, MaxTurns: 10, Timeout: 2 * time.Minute,
		Runner:    proc.Direct{},
		NewKeeper: func() (*proc.Keeper, error) { return proc.StartKeeper(proc.KeeperOptions{}) },
		OnEvent:   func(agent.Event) {},
	}
}
