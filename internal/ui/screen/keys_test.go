package screen

import (
	"slices"
	"testing"
)

type stops struct {
	Controls
	asked []bool
}

func (s *stops) Stop(now bool) error {
	s.asked = append(s.asked, now)
	return nil
}

func TestSecondStopIsAtOnceThoughTheRunHasNotAnswered(t *testing.T) {
	controls := &stops{}
	s := &Screen{run: &run{keys: keyState{controls: true}}, opts: Options{Controls: controls}}
	s.press('X')
	s.press('X')
	if !slices.Equal(controls.asked, []bool{false, true}) {
		t.Errorf("asked to stop at once: %v", controls.asked)
	}
}
