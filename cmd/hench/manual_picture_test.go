//go:build unix

package main

import (
	"flag"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

var updatePicture = flag.Bool("update", false, "draw docs/screen.svg again")

// pictureAgent shows its task's action, and finishes once the test releases the task.
const pictureAgent = `
read -r tool key target < "$WORK/action.$HENCH_TASK_ID"
echo '{"type":"system","subtype":"init","apiKeySource":"none"}'
echo '{"type":"assistant","message":{"content":[{"type":"tool_use","id":"1","name":"'$tool'","input":{"'$key'":"'"$target"'"}}]}}'
until [ -e "$WORK/release.$HENCH_TASK_ID" ]; do sleep 0.02; done
echo work > $HENCH_TASK_ID.txt
echo '{"type":"result","subtype":"success","total_cost_usd":0.41,"structured_output":{"success":true,"summary":"done"},'\
'"usage":{"input_tokens":2100,"output_tokens":7400,"cache_read_input_tokens":412000,"cache_creation_input_tokens":38000}}'
`

// TestManualPicture takes a parallel run to the moment that docs/screen.svg shows, and compares their words.
func TestManualPicture(t *testing.T) {
	d := newDesk(t, pictureAgent)
	d.env = append(d.env, "CLOCK=test")
	tasks := []struct{ title, action string }{
		{"Add a gift note to orders", "Read file_path order.go"},
		{"Cache the tax tables", "Read file_path tax.go"},
		{"Drop the old checkout page", "Read file_path checkout.go"},
		{"Email a receipt", "Read file_path mail.go"},
		{"Export orders as CSV", "Read file_path export.go"},
		{"Page through search results", "Bash command go test ./search"},
		{"Reject expired coupons", "Edit file_path cart/coupon.go"},
		{"Retry failed payments", "Grep pattern ErrDeclined"},
		{"Round totals to the cent", "Read file_path cart/total.go"},
		{"Show stock on the product page", "Read file_path stock.go"},
		{"Validate postal codes", "Read file_path address.go"},
	}
	var ids []string
	for _, task := range tasks {
		id := d.shell(fmt.Sprintf("hench task add %q 2> /dev/null", task.title))
		d.shell(fmt.Sprintf(`echo %q > "$WORK/action.%s"`, task.action, id))
		ids = append(ids, id)
	}
	d.shell(`git add -A && git commit -qm "Plan the week"`)

	c := d.open(nil, "hench", "run", "--parallel", "4", "--gate-jobs", "1", "--gate", `while [ -e "$WORK/hold" ]; do sleep 0.02; done`)
	c.resize(92, 27)
	defer func() { c.signal(syscall.SIGTERM); c.wait() }()
	if !strings.Contains(c.await(tasks[3].title+" +Read"), "Landlock confines") {
		t.Skip("the picture is of a system with Landlock")
	}
	pass := func(seconds int) {
		d.shell(fmt.Sprintf(`echo %ds > "$WORK/soon" && mv "$WORK/soon" "$WORK/elapsed"`, seconds))
	}
	for i, seconds := range []int{171, 248, 305, 377, 416} {
		pass(seconds)
		if i == 3 {
			d.shell(`touch "$WORK/hold"`)
		}
		d.release(ids[i])
		c.await(tasks[i+4].title+" +"+strings.Fields(tasks[i+4].action)[0], fmt.Sprintf("%d of 11 done", min(i+1, 3)))
	}
	pass(434)
	c.await("7:14", "running the gate", "waiting its turn")

	path := filepath.Join("..", "..", "docs", "screen.svg")
	draw := func() string {
		c.mu.Lock()
		defer c.mu.Unlock()
		return drawScreen(c.emulator)
	}
	if *updatePicture {
		d.check(os.WriteFile(path, []byte(draw()), 0o666))
	}
	saved, err := os.ReadFile(path)
	d.check(err)
	c.until("the words of docs/screen.svg, which -update draws again", func(string) bool {
		return slices.Equal(pictureWords(draw()), pictureWords(string(saved)))
	})
}

// pictureWords leaves out what differs from run to run: ids, times, and the order of the slots.
func pictureWords(svg string) []string {
	return slices.Sorted(strings.FieldsSeq(regexp.MustCompile(`<[^>]*>|[0-9a-f]{8}|\d+:\d\d`).ReplaceAllString(svg, " ")))
}

// drawScreen makes an SVG of a terminal. Each run of text is stretched to its cells, so that any font lines up.
func drawScreen(screen *vt.Emulator) string {
	const cellWidth, cellHeight, margin = 9, 20, 10
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-size="15" `+
		`font-family="ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace">`+"\n"+`<rect width="100%%" height="100%%" rx="8" fill="#161b22"/>`+"\n",
		screen.Width()*cellWidth+2*margin, screen.Height()*cellHeight+2*margin)
	for y := range screen.Height() {
		blank := func(x int) bool { return x >= screen.Width() || strings.TrimSpace(screen.CellAt(x, y).Content) == "" }
		for x := 0; x < screen.Width(); x++ {
			if blank(x) {
				continue
			}
			first, paint, words := x, paintOf(screen.CellAt(x, y).Style), screen.CellAt(x, y).Content
			for ; !blank(x+1) && paintOf(screen.CellAt(x+1, y).Style) == paint; x++ {
				words += screen.CellAt(x+1, y).Content
			}
			fmt.Fprintf(&svg, `<text x="%d" y="%d" textLength="%d" %s>%s</text>`,
				margin+first*cellWidth, margin+y*cellHeight+15, (x+1-first)*cellWidth, paint, html.EscapeString(words))
		}
		svg.WriteString("\n")
	}
	return svg.String() + "</svg>\n"
}

func paintOf(style uv.Style) string {
	colours := map[any]string{ansi.Red: "#ff7b72", ansi.Green: "#56d364", ansi.Yellow: "#e3b341", ansi.Cyan: "#56d4dd"}
	switch {
	case colours[style.Fg] != "":
		return fmt.Sprintf("fill=%q", colours[style.Fg])
	case style.Attrs&uv.AttrFaint != 0:
		return `fill="#9198a1"`
	case style.Attrs&uv.AttrBold != 0:
		return `fill="#f0f6fc" font-weight="bold"`
	default:
		return `fill="#e6edf3"`
	}
}
