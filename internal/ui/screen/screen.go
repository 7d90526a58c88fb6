// Package screen shows a run live on a terminal, drawn from its journal alone.
package screen

import (
	"context"
	"io"
	"os"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"hench/internal/journal"
)

const (
	framesPerSecond = 10
	// closeTimeout bounds the wait for a terminal that has stopped reading.
	closeTimeout = 3 * time.Second

	pushTitle = "\x1b[22;0t"
	popTitle  = "\x1b[23;0t"
)

// Options says where a screen is shown.
type Options struct {
	In  *os.File         // nil reads no keys, and leaves Ctrl+C a signal
	Out *os.File         // required
	Now func() time.Time // required
	// Interrupt is called for each Ctrl+C key while the run goes on. If it is
	// nil, the screen is only attached, and the user may leave it at any time:
	// see Left.
	Interrupt func()
	Controls  Controls // nil disables the keys that steer, pause and stop
}

// Screen is the live view of one run.
type Screen struct {
	opts     Options
	program  *tea.Program
	out      *output
	keyboard *keyboard // nil when no keys are read

	changed   chan struct{} // holds one token, however many events came since the last frame
	dismissed chan struct{} // holds one token after a key that leaves the screen
	finished  chan struct{} // closed when the program has written its last byte

	// mu is never held across a call to the terminal.
	mu  sync.Mutex
	run *run
}

// Start takes over the terminal until Close. If the terminal fails, the picture
// stops and the run goes on.
func Start(opts Options) *Screen {
	s := &Screen{
		opts: opts, out: newOutput(opts.Out), run: &run{},
		changed: make(chan struct{}, 1), dismissed: make(chan struct{}, 1), finished: make(chan struct{}),
	}
	// Left to itself, bubbletea would find the profile by running tmux.
	profile := colorprofile.ANSI
	if os.Getenv("NO_COLOR") != "" {
		profile = colorprofile.ASCII
	}
	s.program = tea.NewProgram(model{screen: s}, tea.WithInput(nil), tea.WithOutput(s.out),
		tea.WithoutSignalHandler(), tea.WithColorProfile(profile), tea.WithFPS(framesPerSecond))
	if opts.In != nil {
		s.run.keys = keyState{attached: opts.Interrupt == nil, controls: opts.Controls != nil}
		s.keyboard = openKeyboard(opts.In, s.press)
	}
	if s.keyboard == nil {
		s.run.keys = keyState{attached: opts.Interrupt == nil}
	}
	go func() {
		defer close(s.finished)
		_, _ = io.WriteString(s.out, pushTitle)
		_, _ = s.program.Run() // With a broken terminal, there is nowhere to report an error.
		_, _ = io.WriteString(s.out, popTitle)
	}()
	go s.refresh()
	return s
}

// Apply updates the screen with the journal's next event. It never waits for
// the terminal.
func (s *Screen) Apply(e journal.Event) {
	s.mu.Lock()
	s.run.Apply(e)
	s.mu.Unlock()
	notify(s.changed)
}

// Left receives a value when the user asks to leave an attached screen.
func (s *Screen) Left() <-chan struct{} { return s.dismissed }

// Close restores the terminal. With hold, and if keys are read, it first stays on the final screen
// until the user leaves it, ctx ends or the terminal is gone.
func (s *Screen) Close(ctx context.Context, hold bool) {
	if hold && s.keyboard != nil {
		s.hold(ctx)
	}
	go s.program.Send(tea.Quit()) // Send blocks for as long as the terminal does.
	select {
	case <-s.finished:
	case <-time.After(closeTimeout):
	}
	if s.keyboard != nil {
		s.keyboard.close()
	}
}

func (s *Screen) hold(ctx context.Context) {
	s.mu.Lock()
	s.run.held = true
	s.mu.Unlock()
	notify(s.changed)
	select {
	case <-s.dismissed:
	case <-ctx.Done():
	case <-s.keyboard.gone:
	case <-s.out.gone:
	case <-s.finished:
	}
}

// refresh asks for a frame after events and on each second of the run, and at no other time.
func (s *Screen) refresh() {
	var shown journal.Phase
	for {
		now := s.opts.Now()
		s.mu.Lock()
		elapsed, current := s.run.elapsed(now), s.run.Phase
		s.mu.Unlock()
		if s.keyboard == nil && current != shown {
			// Without raw mode, the terminal echoes what is typed, including
			// ^C, over the picture.
			s.program.Send(tea.ClearScreen())
			shown = current
		}
		tick := time.After(time.Second - elapsed%time.Second)
		s.program.Send(redraw{})
		time.Sleep(time.Second / framesPerSecond)
		select {
		case <-s.changed:
		case <-tick:
		case <-s.out.gone:
			return
		case <-s.finished:
			return
		}
	}
}

func notify(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

type redraw struct{}

// model holds only the terminal's size. The run is kept outside the program, whose queue can stall.
type model struct {
	screen        *Screen
	width, height int
}

func (m model) Init() tea.Cmd { return nil }

func (m model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if size, ok := msg.(tea.WindowSizeMsg); ok {
		m.width = size.Width
		m.height = size.Height
	}
	return m, nil
}

func (m model) View() tea.View {
	now := m.screen.opts.Now()
	m.screen.mu.Lock()
	defer m.screen.mu.Unlock()
	return tea.View{
		Content:                   render(m.screen.run, now, m.width, m.height),
		WindowTitle:               m.screen.run.title(),
		AltScreen:                 true,
		DisableBracketedPasteMode: true,
	}
}
