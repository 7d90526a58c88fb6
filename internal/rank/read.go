package rank

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"hench/internal/secret"
)

const maxFileSize = 1 << 20

// ReadText returns the text of the file at a path from root.
// It returns "" for a file that may not be quoted: one that is behind a link, huge, binary, generated or a secret.
// It does not check the ignore rules.
func ReadText(root, name string) string {
	info := statUnlinked(root, name)
	if info == nil || isLeftOut(name) {
		return ""
	}
	return readText(root, name, info)
}

// statUnlinked describes a file. It returns nil if the file is missing, or if any part of its path is a symbolic link.
func statUnlinked(root, name string) fs.FileInfo {
	var info fs.FileInfo
	for part := range strings.SplitSeq(name, "/") {
		var err error
		root = filepath.Join(root, part)
		if info, err = os.Lstat(root); err != nil || info.Mode()&fs.ModeSymlink != 0 {
			return nil
		}
	}
	return info
}

// stampOf returns a file's size and time, which stand in for the blob id of a modified or untracked file.
func stampOf(info fs.FileInfo) string {
	if info == nil {
		return "missing"
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

func readText(root, name string, info fs.FileInfo) string {
	if !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return ""
	}
	file, err := os.Open(filepath.Join(root, name))
	if err != nil {
		return ""
	}
	defer file.Close()
	head := make([]byte, min(info.Size(), secret.HeadSize))
	if _, err := io.ReadFull(file, head); err != nil || isMachineMade(head) || secret.InContent(name, head) {
		return ""
	}
	rest := make([]byte, int(info.Size())-len(head))
	if _, err := io.ReadFull(file, rest); err != nil {
		return ""
	}
	return string(head) + string(rest)
}

// isMachineMade recognises a binary, minified or generated file by how it starts.
func isMachineMade(head []byte) bool {
	const bannerSize, longestMeanLine = 500, 2000
	banner := bytes.ToLower(head[:min(len(head), bannerSize)])
	says := func(text string) bool { return bytes.Contains(banner, []byte(text)) }
	return bytes.IndexByte(head, 0) >= 0 ||
		len(head)/(1+bytes.Count(head, []byte("\n"))) > longestMeanLine ||
		says("@generated") || says("generated") && says("do not edit")
}
