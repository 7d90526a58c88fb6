package tools

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"hench/internal/guard"
)

// maxShown bounds the lines, or line numbers, in the answer to an edit.
const maxShown = 30

type editInput struct {
	Path       string
	Old        string `json:"old_string"`
	New        string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all"`
}

func (b *Box) editTool() tool {
	return tool{
		name: "edit_file", run: typed(b.editFile),
		description: "Replace a piece of text in a file. The file keeps its kind of line ends.",
		params: []param{
			pathParam("The file", required),
			{name: "old_string", alias: "old_text", Kind: text, need: required,
				About: "The text to replace, with its exact indentation. It must occur once, unless replace_all is set."},
			{name: "new_string", alias: "new_text", Kind: text, need: present, About: "The text to put in its place."},
			{name: "replace_all", Kind: boolean, About: "Replace every occurrence."},
		},
	}
}

func (b *Box) editFile(_ context.Context, in editInput) (string, error) {
	file, info, err := b.existingFile(in.Path, guard.Write)
	if err != nil {
		return "", err
	}
	if err := b.checkSize(in.Path, info.Size(), "Leave it as it is, or change what generates it."); err != nil {
		return "", err
	}
	data, err := b.paths.root.ReadFile(b.paths.inRoot(file))
	if err != nil {
		return "", err
	}
	content, hasMark := strings.CutPrefix(string(data), byteOrderMark)
	old, replacement := unixLines(in.Old), unixLines(in.New)
	plain := unixLines(content)
	offsets, err := matches(plain, old, in.ReplaceAll)
	if err != nil {
		return "", fmt.Errorf("%s is unchanged. %w", in.Path, err)
	}
	if old == replacement {
		return "", errors.New("old_string and new_string are the same, so there is nothing to change.")
	}
	// The size is checked before the edit as well as after, since many long replacements could fill the memory.
	if err := b.checkSize(in.Path, int64(len(plain))+int64(len(offsets))*int64(len(replacement)-len(old)), splitAdvice); err != nil {
		return "", err
	}
	content = splice(content, offsets, len(old), replacement)
	if hasMark {
		content = byteOrderMark + content
	}
	if err := b.checkSize(in.Path, int64(len(content)), splitAdvice); err != nil {
		return "", err
	}
	return fmt.Sprintf("Edited %s at %s.", b.paths.Show(file), lineList(plain, offsets)), b.store(file, content, info)
}

func unixLines(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

// matches returns the offsets of old that are to be replaced.
func matches(content, old string, all bool) ([]int, error) {
	step := 1 // two matches that overlap leave the place in doubt too
	if all {
		step = len(old)
	}
	var offsets []int
	for from := 0; ; from += step {
		i := strings.Index(content[from:], old)
		if i < 0 {
			break
		}
		from += i
		offsets = append(offsets, from)
	}
	switch {
	case len(offsets) == 0:
		return nil, fmt.Errorf("old_string was not found. %s", nearest(content, old))
	case len(offsets) > 1 && !all:
		return nil, fmt.Errorf("old_string occurs %d times, at %s. Add the lines around the one that you mean, or set replace_all.",
			len(offsets), lineList(content, offsets))
	}
	return offsets, nil
}

// splice replaces length bytes of content at each offset. The length and the offsets count a CRLF as one byte.
// Each replacement gets the line ending of the line where it starts, and all other bytes are kept.
func splice(content string, offsets []int, length int, replacement string) string {
	var out strings.Builder
	at, passed := 0, 0
	advance := func(to int) {
		for ; passed < to; passed, at = passed+1, at+1 {
			if strings.HasPrefix(content[at:], "\r\n") {
				at++
			}
		}
	}
	withCR, lastEnd := strings.ReplaceAll(replacement, "\n", "\r\n"), strings.LastIndexByte(content, '\n')
	for _, offset := range offsets {
		from := at
		advance(offset)
		out.WriteString(content[from:at])
		end := lastEnd
		if at < lastEnd {
			end = at + strings.IndexByte(content[at:], '\n')
		}
		if end > 0 && content[end-1] == '\r' {
			out.WriteString(withCR)
		} else {
			out.WriteString(replacement)
		}
		advance(offset + length)
	}
	return out.String() + content[at:]
}

func lineList(content string, offsets []int) string {
	var numbers []string
	for _, offset := range offsets[:min(len(offsets), maxShown)] {
		numbers = append(numbers, strconv.Itoa(1+strings.Count(content[:offset], "\n")))
	}
	if len(offsets) == 1 {
		return "line " + numbers[0]
	}
	if len(offsets) > maxShown {
		numbers = append(numbers, fmt.Sprintf("and %d more", len(offsets)-maxShown))
	}
	return "lines " + strings.Join(numbers, ", ")
}

// nearest shows the lines of content that are most like old.
func nearest(content, old string) string {
	lines, wanted := strings.Split(content, "\n"), strings.Split(strings.Trim(old, "\n"), "\n")
	wanted = wanted[:min(len(wanted), maxShown)]
	best, bestScore := 0, 0
	for start := range lines {
		score := 0
		for i, want := range wanted[:min(len(wanted), len(lines)-start)] {
			score += likeness(strings.TrimSpace(lines[start+i]), strings.TrimSpace(want))
		}
		if score > bestScore {
			best, bestScore = start, score
		}
	}
	if bestScore == 0 {
		return "Nothing in the file is like it; read the file again."
	}
	shown := lines[best:min(best+len(wanted), len(lines))]
	for i, line := range shown {
		shown[i] = clip(line, maxQuote)
	}
	return fmt.Sprintf("Copy the text exactly, with its spaces and tabs. The nearest starts at line %d:\n%s",
		best+1, strings.Join(shown, "\n"))
}

// likeness counts the bytes that line shares with the start and the end of want.
func likeness(line, want string) int {
	// want may begin in the middle of the line.
	line = line[max(0, strings.Index(line, want[:len(want)/2])):]
	n, start, end := min(len(line), len(want)), 0, 0
	for start < n && line[start] == want[start] {
		start++
	}
	for start+end < n && line[len(line)-1-end] == want[len(want)-1-end] {
		end++
	}
	return start + end
}
