package rex

import (
	"strings"
	"unicode"

	"hench/internal/backlog"
)

const (
	tableHeading = "## Children"
	tableHeader  = "| Title | Status |\n|-------|--------|"
)

// table is the list of children in a parent's file. It is for people to read, and no item is loaded from it.
type table struct {
	start int  // the end of the last line of text before the heading
	last  line // the table's last line
	rows  []row
}

// row is a line of the form `| [title](link) | status |`.
type row struct {
	line
	link               string
	titleEnd           int // the offsets are from the start of the file
	statusAt, statusTo int
}

// findTable looks for the table from an offset on.
func findTable(text string, from int) (t table, ok bool) {
	t.start = from
	headed, previous := false, from
	for l := range lines(text, from) {
		r, isRow := parseRow(l)
		switch {
		case ok && l.text == "":
			return t, true
		case headed && strings.HasPrefix(l.text, "|"), ok && isRow: // Rex lets a title break its row
			ok = true
			t.last = l
			if isRow {
				t.rows = append(t.rows, r)
			}
		case !ok && l.text != "":
			headed = l.text == tableHeading
			t.start = previous
			previous = l.end
		}
	}
	return t, ok
}

func parseRow(l line) (row, bool) {
	cells, ok := strings.CutSuffix(l.text, "|")
	bar := strings.LastIndexByte(cells, '|')
	if !ok || bar < 0 {
		return row{}, false
	}
	linked, ok := strings.CutSuffix(strings.TrimRight(cells[:bar], " "), ")")
	open := strings.LastIndex(linked, "](")
	if !ok || open < 0 {
		return row{}, false
	}
	status := cells[bar+1:]
	at := l.start + bar + 1 + len(indentOf(status))
	return row{l, strings.TrimPrefix(linked[open+2:], "./"), l.start + open, at, at + len(strings.TrimSpace(status))}, true
}

func findRow(text, link string) (row, bool) {
	t, _ := findTable(text, 0)
	for _, r := range t.rows {
		if r.link == link {
			return r, true
		}
	}
	return row{}, false
}

// setRow writes a child's new title or status into its row, if the table has one.
func setRow(text, link string, f field) string {
	if f.key != keyStatus && f.key != keyTitle {
		return text
	}
	r, ok := findRow(text, link)
	if ok && f.key == keyStatus {
		return splice(text, r.statusAt, r.statusTo, f.text)
	}
	if open := strings.IndexByte(r.text, '['); ok && r.text[0] == '|' && open >= 0 && r.start+open < r.titleEnd {
		return splice(text, r.start+open+1, r.titleEnd, cellText(f.text))
	}
	return text
}

func relinkRow(text, from, to string) string {
	r, ok := findRow(text, from)
	if !ok {
		return text
	}
	at := r.titleEnd + len("](")
	return splice(text, at, at+strings.Index(text[at:], from)+len(from), "./"+to)
}

// addRow lists a child that is not listed yet, and starts a table if there is none.
func addRow(text, link, title string, status backlog.Status) string {
	if _, ok := findRow(text, link); ok {
		return text
	}
	added := "\n| [" + cellText(title) + "](./" + link + ") | " + string(status) + " |"
	if t, ok := findTable(text, 0); ok {
		return splice(text, t.last.end, t.last.end, added)
	}
	end := len(strings.TrimRight(text, "\r\n"))
	return splice(text, end, end, "\n\n"+tableHeading+"\n\n"+tableHeader+added)
}

// removeRow removes a child's row. With the last row, it removes the whole table.
func removeRow(text, link string) string {
	r, ok := findRow(text, link)
	if !ok {
		return text
	}
	if t, _ := findTable(text, 0); len(t.rows) == 1 {
		return text[:t.start] + text[t.last.end:]
	}
	return strings.TrimRight(text[:r.start], "\r\n") + text[r.end:]
}

// handWritten returns the body that starts at an offset, without the table.
func handWritten(text string, from int) string {
	body := text[from:]
	if t, ok := findTable(text, from); ok {
		body = text[from:t.start] + text[t.last.end:]
	}
	return strings.TrimSpace(strings.ReplaceAll(body, "\r\n", "\n"))
}

func cellText(title string) string {
	return strings.NewReplacer(`\`, `\\`, "|", `\|`, "[", `\[`, "]", `\]`).Replace(oneLine(title))
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), unicode.IsControl), " ")
}
