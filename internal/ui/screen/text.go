package screen

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"hench/internal/ui"
)

// style is an SGR parameter. The colours are the terminal's own, and so suit its background.
// lipgloss is not used, since importing it runs `tmux info` at the start of every command inside tmux.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

func (s style) paint(text string) string {
	if s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + ansi.ResetStyle
}

// maxText is more bytes than any part of the screen shows. It keeps a frame cheap whatever an event holds.
const maxText = 2048

// clean turns untrusted text into one safe line. It splits emoji sequences,
// since terminals disagree on their width.
func clean(text string) string {
	return strings.Map(func(r rune) rune {
		const joiner, firstSkinTone, lastSkinTone = 0x200D, 0x1F3FB, 0x1F3FF
		if r == joiner || r >= firstSkinTone && r <= lastSkinTone || unicode.Is(unicode.Variation_Selector, r) {
			return -1
		}
		return r
	}, ui.OneLine(text[:min(len(text), maxText)]))
}

func cells(text string) int { return ansi.StringWidthWc(text) }

// cut shortens text, which may be painted, to a width.
func cut(text string, width int) string { return ansi.TruncateWc(text, max(width, 0), "…") }

// wrap cleans text and breaks it into at most limit lines.
func wrap(text string, width, limit int) []string {
	text = clean(text)
	if text == "" {
		return nil
	}
	lines := strings.Split(ansi.WrapWc(text, max(width, 2), ""), "\n")
	if len(lines) > limit {
		lines = lines[:limit]
		lines[limit-1] = cut(lines[limit-1]+"…", width)
	}
	return lines
}

// spread puts left and right at the two ends of a line. If both do not fit,
// left is cut.
func spread(left, right string, width int) string {
	if right == "" {
		return cut(left, width)
	}
	left = cut(left, width-cells(right)-2)
	return left + strings.Repeat(" ", max(width-cells(left)-cells(right), 0)) + right
}

// firstFit returns the first wording that fits, or else the last.
func firstFit(width int, wordings ...string) string {
	for _, text := range wordings {
		if cells(text) <= width {
			return text
		}
	}
	return wordings[len(wordings)-1]
}

// stopwatch formats a duration as 0:05, 12:05 or 2:03:05.
func stopwatch(d time.Duration) string {
	s := int(max(d, 0) / time.Second)
	if s < 3600 {
		return fmt.Sprintf("%d:%02d", s/60, s%60)
	}
	return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
}
