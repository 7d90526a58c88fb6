//go:build unix

package main

import "testing"

func TestScreenKeysSteerTheRun(t *testing.T) {
	d := newDesk(t, pacedAgent)
	c := d.open(nil, "hench", "goal", "Go on")
	c.await("call 1", "s steer · p pause · X stop")
	c.press("p")
	c.await("Pausing after this attempt")
	d.release("1")
	c.await("Paused", "p resume", "1 good")
	c.press("skeep it qx\x7fuick\r")
	c.await("your note waits for the next brief: keep it quick")
	c.press("p")
	c.await("call 2", "steered +keep it quick")
	d.shell(`grep -q "keep it quick" "$WORK/calls/2.prompt"`)
	c.press("X")
	c.await("Stopping after this attempt")
	c.press("X")
	c.exits(0)
	c.await("hench stopped", "1 commit")
}

func TestAttachAfterTheTerminalCloses(t *testing.T) {
	d := newDesk(t, pacedAgent)
	t.Cleanup(func() { d.release("1"); d.release("2") })
	first := d.open(nil, "hench", "goal", "Go on", "--detach", "--max-iterations", "2")
	first.exits(0)
	first.await("goes on in the background")
	first.hangUp()

	c := d.open(nil, "hench", "attach")
	c.await("Go on", "call 1", "the run goes on")
	c.press(ctrlC)
	c.exits(0)
	c.await("`hench attach` comes back to it")

	d.release("1")
	c = d.open(nil, "hench", "attach")
	c.await("call 2", "1 good")
	c.press("X")
	c.await("X stops at once")
	c.press("X")
	c.exits(0)
	c.await("hench stopped", "1 commit")
	d.checkCommits("1")
}
