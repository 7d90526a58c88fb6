package tools

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"hench/internal/guard"
)

const (
	byteOrderMark = "\uFEFF"
	maxPage       = maxOutput - 1000 // leaves room for the note on where to go on
	sniffSize     = 8000             // as far as git looks for a NUL
)

type readInput struct {
	Path          string
	Offset, Limit int
}

func (b *Box) readTool() tool {
	return tool{
		name: "read_file", readOnly: true, run: typed(b.readFile),
		description: "Read a text file. A long one comes in pages, each with the offset of the next.",
		params: []param{
			pathParam("The file", required),
			{name: "offset", Kind: integer, About: "The first line to read, counting from 1."},
			{name: "limit", Kind: integer, About: "How many lines to read."},
		},
	}
}

func (b *Box) readFile(ctx context.Context, in readInput) (string, error) {
	file, info, err := b.existingFile(in.Path, guard.Read)
	if err != nil {
		return "", err
	}
	if in.Offset == 0 && in.Limit == 0 {
		if err := b.checkSize(in.Path, info.Size(), "Read a part of it with offset and limit, or use search_files."); err != nil {
			return "", err
		}
	}
	f, err := b.paths.root.Open(b.paths.inRoot(file))
	if err != nil {
		return "", err
	}
	defer f.Close()
	lines := bufio.NewReaderSize(f, sniffSize)
	start, _ := lines.Peek(sniffSize) // an error shows again at the first read
	if isBinary(start) {
		return "", fmt.Errorf("%q is a binary file of %d bytes, and only text can be read.", in.Path, info.Size())
	}
	if bytes.HasPrefix(start, []byte(byteOrderMark)) {
		_, _ = lines.Discard(len(byteOrderMark))
	}
	return readPage(ctx, lines, max(in.Offset, 1), in.Limit)
}

func readPage(ctx context.Context, lines *bufio.Reader, first, limit int) (string, error) {
	var page strings.Builder
	for number := 1; ctx.Err() == nil; number++ {
		line, err := readLine(lines)
		switch {
		case err != nil:
			return "", err
		case line == "" && number == 1:
			return "(the file is empty)", nil
		case line == "" && number <= first:
			return "", fmt.Errorf("The offset %d is past the end: the last line is %d.", first, number-1)
		case line == "":
			return page.String(), nil
		case limit > 0 && number-first == limit, page.Len()+len(line) > maxPage:
			return fmt.Sprintf("%s[Lines %d to %d. The file goes on at offset %d.]", &page, first, number-1, number), nil
		case number >= first:
			page.WriteString(line)
		}
	}
	return "", context.Cause(ctx)
}

// readLine returns the next line, or "" at the end of the file. It shortens a line that would fill a page.
func readLine(lines *bufio.Reader) (string, error) {
	line := clipper{limit: maxPage - maxQuote}
	for {
		part, err := lines.ReadSlice('\n')
		_, _ = line.Write(part)
		if errors.Is(err, io.EOF) {
			return line.String(), nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line.String(), err
		}
	}
}
