//go:build unix

package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"hench/internal/testkit/scripttest"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/term"
)

const ctrlC = "\x03"

// pacedAgent says something with wide characters and escape codes in it, and finishes call N only when the test releases it.
const pacedAgent = `
printf '%s\n' '{"type":"assistant","message":{"content":[{"type":"text","text":"\u001b[?1049l\u001b]0;taken\u0007读取 🚀 call '$CALL'"}]}}'
until [ -e "$WORK/release.$CALL" ]; do sleep 0.02; done
echo $CALL > step$CALL.txt
`

func TestScreenShowsTheRun(t *testing.T) {
	d := newDesk(t, pacedAgent)
	c := d.open(nil, "gnhf", "Make the importer faster", "--gate", "true")
	c.await(`gnhf +claude on gnhf/make-the-importer`, "Make the importer faster", "Agent working · attempt 1", "读取 🚀 call 1",
		"ends after 12 hours", `Ctrl\+C finishes this attempt`)
	d.release("1")
	c.await("call 2", "✓ ● +1 good, 0 failed", `tokens +1\.2K`, `cost +\$0\.25`, "gnhf 1: did step 1")

	c.resize(40, 12)
	c.await(`(?m)^ gnhf +claude on gnhf/\S+… +\d+:\d\d$`, "call 2", "✓ ●", `Ctrl\+C stops after this attempt\s*\z`)
	c.resize(120, 40)
	c.await("─{100}", "gnhf 1: did step 1")

	c.press(ctrlC)
	c.await("Stopping after this attempt")
	d.release("2")
	c.exits(130)
	c.await("gnhf wrapped", "2 good, 0 failed")
	d.checkCommits("2")
	if !c.wrote(`\x1b\]2;gnhf · agent working · 1 commit · tokens 1\.2K`) || c.wrote("]0;taken") {
		t.Error("the title is not the run's own")
	}
}

func TestScreenStopsAtOnce(t *testing.T) {
	twice := func(interrupt func(*console)) func(*console) {
		return func(c *console) {
			interrupt(c)
			c.await(`Ctrl\+C again stops at once`)
			interrupt(c)
		}
	}
	key := func(c *console) { c.press(ctrlC) }
	tests := map[string]struct {
		stdin io.Reader
		stop  func(*console)
		code  int
	}{
		"second Ctrl+C":                   {nil, twice(key), 130},
		"second Ctrl+C, with stdin piped": {strings.NewReader(""), twice(key), 130},
		"second SIGINT":                   {nil, twice(func(c *console) { c.signal(syscall.SIGINT) }), 130},
		"SIGTERM":                         {nil, func(c *console) { c.signal(syscall.SIGTERM) }, 143},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, pacedAgent)
			c := d.open(tt.stdin, "hench", "goal", "Go on")
			c.await("call 1")
			tt.stop(c)
			c.exits(tt.code)
			c.await("hench stopped", "0 commits")
			d.checkCommits("0")
		})
	}
}

func TestScreenStaysAfterAnAbort(t *testing.T) {
	const refused, works = `failure authentication_failed 'Please log in'`, `echo done > step.txt`
	tests := map[string]struct {
		agent, reason string
		leave         func(*console)
		code          int
	}{
		"a permanent error, then Ctrl+C": {refused, "Please log in", func(c *console) { c.press(ctrlC) }, 1},
		"a cap, then q":                  {works, "max iterations reached", func(c *console) { c.press("q") }, 0},
		"a cap, then SIGTERM":            {works, "max iterations reached", func(c *console) { c.signal(syscall.SIGTERM) }, 0},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			c := newDesk(t, tt.agent).open(nil, "gnhf", "Go on", "--max-iterations", "1")
			c.await("Stopped", tt.reason, "to leave")
			// Only a screen that is still there can follow a resize.
			c.resize(60, 20)
			c.await("(?m)^  ─{56}$", tt.reason, "to leave")
			tt.leave(c)
			c.exits(tt.code)
			c.await("gnhf stopped", tt.reason)
		})
	}
}

func TestScreenClosedTerminal(t *testing.T) {
	d := newDesk(t, pacedAgent)
	c := d.open(nil, "hench", "goal", "Go on", "--max-iterations", "2")
	c.await("call 1")
	c.hangUp()
	d.release("1")
	d.release("2")
	if code := c.wait(); code != 0 {
		t.Errorf("exit code %d, want 0", code)
	}
	d.checkCommits("2")
}

func TestScreenCountsDown(t *testing.T) {
	c := newDesk(t, `limit $(($(date +%s) + 5400))`).open(nil, "hench", "goal", "Go on")
	const countdown = `Waiting +(1:[23]\d:\d\d) left`
	read := func(screen string) string {
		if match := regexp.MustCompile(countdown).FindStringSubmatch(screen); match != nil {
			return match[1]
		}
		return ""
	}
	first := read(c.await(countdown, "for the usage limit to reset", "Usage limit reached", `Ctrl\+C stops the run`))
	c.until("less than "+first, func(screen string) bool { return read(screen) != "" && read(screen) < first })
	c.press(ctrlC)
	c.exits(130)
}

func TestScreenWithoutColour(t *testing.T) {
	for setting, want := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false} {
		t.Run(setting, func(t *testing.T) {
			d := newDesk(t, pacedAgent)
			d.env = append(d.env, setting)
			c := d.open(nil, "hench", "goal", "Go on")
			c.await("● Agent working")
			if got := c.wrote(`\x1b\[([\d;]*;)?[349][0-8][\d;]*m`); got != want {
				t.Errorf("colour used: %v, want %v", got, want)
			}
			c.signal(syscall.SIGTERM)
			c.exits(143)
		})
	}
}

func TestScreenAfterThePicker(t *testing.T) {
	d := newDesk(t, pacedAgent)
	d.shell(`hench init && hench task add "Paint the shed" && hench task add "Mend the fence" && git add -A && git commit -qm Plan`)

	c := d.open(nil, "hench", "run", "--gate", "true")
	row := regexp.MustCompile(`(\d) +\w+ +(Paint the shed|Mend the fence)`)
	second := row.FindAllStringSubmatch(c.await("Paint the shed", "Mend the fence", `Which task\? \[1-2`), -1)[1]
	c.press("7\r")
	c.await(`(?s)Which task.*Which task`)
	c.press(second[1] + "\r")
	c.await("Agent working", second[2], "0 of 2 done")
	d.release("1")
	c.exits(0)
	c.await("hench finished", "1 commit", `[0-9a-f]{8} .*`+second[2])

	c = d.open(nil, "hench", "run", "--gate", "true")
	c.await(`Which task\? \[1-1`)
	c.press("q\r")
	c.exits(0)
	d.checkCommits("2")
}

func TestScreenAfterAChangedPrompt(t *testing.T) {
	tests := map[string]struct{ branch, prompt, commits string }{
		"o": {"gnhf/first-aim", "Second aim", "2"},
		"n": {"gnhf/second-aim", "Second aim", "2"},
		"q": {"gnhf/first-aim", "First aim", "1"},
	}
	for answer, tt := range tests {
		t.Run(answer, func(t *testing.T) {
			d := newDesk(t, `echo $CALL > step.txt; [ $CALL = 1 ] || `+
				`answer '{"success":true,"summary":"done","key_changes_made":[],"key_learnings":[],"should_fully_stop":true}'`)
			d.shell(`gnhf "First aim" --max-iterations 1`)

			c := d.open(strings.NewReader("Second aim\n"), "gnhf", "--stop-when", "it is done")
			c.await("another objective", "First aim", `\[o/n/q\]`)
			c.press(answer + "\r")
			c.exits(0) // with no keys to read, the last screen does not stay
			d.checkCommits(tt.commits)
			branch := d.shell("git branch --show-current")
			prompt := d.shell("cat .gnhf/runs/" + strings.TrimPrefix(branch, "gnhf/") + "/prompt.md")
			if !strings.HasPrefix(branch, tt.branch) || prompt != tt.prompt {
				t.Errorf("on %s toward %q, want %s and %q", branch, prompt, tt.branch, tt.prompt)
			}
		})
	}
}

// desk is a scratch repo, with a home and a script for the stand-in agent.
type desk struct {
	t    *testing.T
	work string
	env  []string
}

func newDesk(t *testing.T, agent string) *desk {
	t.Helper()
	t.Parallel()
	work := t.TempDir()
	d := &desk{t: t, work: work, env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + work, "WORK=" + work, "TERM=xterm-256color", "GIT_CONFIG_NOSYSTEM=1", "GORACE=" + scripttest.PromptExit,
		"GOCOVERDIR=" + os.Getenv("GOCOVERDIR"),
	}}
	d.check(os.Mkdir(filepath.Join(work, "repo"), 0o777))
	d.check(os.WriteFile(filepath.Join(work, "agent.sh"), []byte(agent), 0o666))
	d.check(os.WriteFile(filepath.Join(work, ".gitconfig"), []byte("[user]\nname = Test\nemail = test@example.com\n"), 0o666))
	d.shell("git init -q -b main && git commit -q --allow-empty -m Start && git tag start")
	return d
}

func (d *desk) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *desk) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(d.t.Context(), name, args...)
	cmd.Dir, cmd.Env = filepath.Join(d.work, "repo"), d.env
	return cmd
}

func (d *desk) shell(script string) string {
	d.t.Helper()
	out, err := d.command("sh", "-c", script).CombinedOutput()
	if err != nil {
		d.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// release lets pacedAgent finish a call.
func (d *desk) release(call string) {
	d.check(os.WriteFile(filepath.Join(d.work, "release."+call), nil, 0o666))
}

func (d *desk) checkCommits(want string) {
	d.t.Helper()
	if got := d.shell("git rev-list --count start..HEAD"); got != want {
		d.t.Errorf("%s commits were made, want %s", got, want)
	}
}

// console is a program on a pseudo-terminal, seen through a terminal emulator.
type console struct {
	*desk
	cmd     *exec.Cmd
	pty     *os.File
	modes   *term.State   // before the program began
	changed chan struct{} // output has come
	closed  chan struct{} // no more will

	mu       sync.Mutex
	emulator *vt.Emulator
	output   bytes.Buffer
}

// open starts a program with an 80 by 24 controlling terminal, which is also its input if stdin is nil.
func (d *desk) open(stdin io.Reader, name string, args ...string) *console {
	d.t.Helper()
	master, tty, err := pty.Open()
	d.check(err)
	defer tty.Close()
	c := &console{
		desk: d, cmd: d.command(name, args...), pty: master, emulator: vt.NewEmulator(80, 24),
		changed: make(chan struct{}, 1), closed: make(chan struct{}),
	}
	c.resize(80, 24)
	c.modes, err = term.GetState(int(master.Fd()))
	d.check(err)
	if stdin == nil {
		stdin = tty
	}
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = stdin, tty, tty
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 1}
	d.check(c.cmd.Start())
	d.t.Cleanup(func() { _ = c.cmd.Wait(); master.Close() })
	go func() { _, _ = io.Copy(io.Discard, c.emulator) }() // it would block on its answer to a query
	go func() { defer close(c.closed); _, _ = io.Copy(c, master) }()
	return c
}

func (c *console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.output.Write(p)
	select {
	case c.changed <- struct{}{}:
	default:
	}
	return c.emulator.Write(p)
}

func (c *console) screen() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var rows []string
	if back := c.emulator.Scrollback(); !c.emulator.IsAltScreen() {
		for _, line := range back.Lines() {
			rows = append(rows, line.String())
		}
	}
	return strings.Join(append(rows, c.emulator.String()), "\n")
}

func (c *console) wrote(pattern string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return regexp.MustCompile(pattern).Match(c.output.Bytes())
}

func (c *console) press(keys string) {
	_, err := c.pty.WriteString(keys)
	c.check(err)
}

func (c *console) signal(sig os.Signal) { c.check(c.cmd.Process.Signal(sig)) }

func (c *console) resize(width, height uint16) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.emulator.Resize(int(width), int(height))
	c.check(pty.Setsize(c.pty, &pty.Winsize{Cols: width, Rows: height}))
}

// hangUp closes the terminal. That takes effect when the read under way returns, with the next frame.
func (c *console) hangUp() {
	c.check(c.pty.Close())
	<-c.closed
}

// await returns the screen once it matches every pattern.
func (c *console) await(patterns ...string) string {
	c.t.Helper()
	return c.until(strings.Join(patterns, " and "), func(screen string) bool {
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).MatchString(screen) {
				return false
			}
		}
		return true
	})
}

func (c *console) until(what string, holds func(screen string) bool) string {
	c.t.Helper()
	for timeout, over := time.After(time.Minute), false; ; {
		screen := c.screen()
		if holds(screen) {
			return screen
		}
		if over {
			c.t.Fatalf("the screen never showed %s:\n%s", what, screen)
		}
		select {
		case <-c.changed:
		case <-c.closed:
			over = true
		case <-timeout:
			over = true
		}
	}
}

func (c *console) wait() (code int) {
	timeout := time.AfterFunc(time.Minute, func() { _ = c.cmd.Process.Kill() })
	defer timeout.Stop()
	_ = c.cmd.Wait()
	<-c.closed
	return c.cmd.ProcessState.ExitCode()
}

// exits waits for the program's end, and checks its exit code and that the terminal is as it was found.
func (c *console) exits(want int) {
	c.t.Helper()
	if got := c.wait(); got != want {
		c.t.Fatalf("exit code %d, want %d:\n%s", got, want, c.screen())
	}
	modes, err := term.GetState(int(c.pty.Fd()))
	c.check(err)
	for fault, found := range map[string]bool{
		"the terminal's modes have changed": !reflect.DeepEqual(modes, c.modes),
		"the alternate screen is still on":  c.emulator.IsAltScreen(),
		"the cursor is hidden":              c.emulator.CursorHidden(),
		"the title was not restored":        c.wrote(`\x1b\]2;`) && !c.wrote(`\A[^\a]*\x1b\[22;0t(?s:.*)\x1b\[23;0t[^\x1b]*\z`),
		"the terminal was queried":          c.wrote(`\x1b\[[?>]?\d*(\$p|c|n)|\x1b\[[?>]\d*[uq]|\x1b\]\d+;\?`),
	} {
		if found {
			c.t.Error(fault)
		}
	}
}
