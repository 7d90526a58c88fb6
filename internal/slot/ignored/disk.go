package ignored

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"hench/internal/secret"
)

// stamp tells versions of a file apart without reading it. It is zero for no file.
type stamp struct {
	Size     int64       `json:"size"`
	Modified int64       `json:"modified"`
	Mode     fs.FileMode `json:"mode"`
}

func stampOf(info fs.FileInfo) stamp {
	if info == nil {
		return stamp{}
	}
	return stamp{Size: info.Size(), Modified: info.ModTime().UnixNano(), Mode: info.Mode()}
}

// digest identifies a file's content, or a link's target. It is empty for anything else.
type digest string

func digestOf(root *os.Root, name string) digest {
	info, err := root.Lstat(name)
	if err != nil {
		return ""
	}
	if target, err := root.Readlink(name); err == nil {
		return digest("link " + target)
	}
	if !info.Mode().IsRegular() {
		return ""
	}
	file, err := root.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return digest(fmt.Sprintf("%x %t", sum.Sum(nil)[:16], isExecutable(info.Mode())))
}

func isExecutable(mode fs.FileMode) bool { return mode&0o100 != 0 }

// ancientTime returns a modification time in the years after 2000.
// That is older than any source, so make generates the file again.
// The time varies with the content, because Python and Go's test cache take files of the same size and time to be equal.
func ancientTime(content digest) time.Time {
	const year2000, eightYears = 946_684_800, 1 << 28
	return time.Unix(year2000+int64(crc32.ChecksumIEEE([]byte(content))%eightYears), 0)
}

// writeFile puts a new file in place of whatever is at name, so it never writes through a link there.
func writeFile(root *os.Root, name string, content io.Reader, perm fs.FileMode) error {
	if err := makeRoom(root, name); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(perm), file.Close())
}

func writeLink(root *os.Root, name, target string) error {
	if err := makeRoom(root, name); err != nil {
		return err
	}
	return root.Symlink(target, name)
}

func makeRoom(root *os.Root, name string) error {
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	return removeAll(root, name)
}

// removeAll also removes read-only folders, such as those of Go's module cache.
func removeAll(root *os.Root, name string) error {
	if err := root.RemoveAll(name); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = root.Chmod(path.Dir(name), 0o755)
	walkAll(root, name, func(name string, info fs.FileInfo) bool {
		return info.IsDir() && root.Chmod(name, 0o700) == nil
	})
	return root.RemoveAll(name)
}

// walkAll calls visit for a path and, while visit returns true for a folder, for all in it, in order.
// Unlike fs.WalkDir, it does not follow a link at the path itself, and takes names that are not UTF-8.
func walkAll(root *os.Root, name string, visit func(string, fs.FileInfo) bool) {
	if info, err := root.Lstat(name); err == nil && visit(name, info) && info.IsDir() {
		for _, child := range readNames(root, name) {
			walkAll(root, name+"/"+child, visit)
		}
	}
}

// readNames lists a folder in order, as far as it can be read.
func readNames(root *os.Root, dir string) []string {
	file, err := root.Open(dir)
	if err != nil {
		return nil
	}
	defer file.Close()
	names, _ := file.Readdirnames(0)
	slices.Sort(names)
	return names
}

// readHead returns the start of a regular file, as far as it can be read.
func readHead(root *os.Root, name string) []byte {
	file, err := root.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, secret.HeadSize))
	return head
}

// makeRoot opens a folder that only the user can read, and makes it if need be.
func makeRoot(dir string) (*os.Root, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.OpenRoot(dir)
}

func writeJSON(file string, value any, write func(string, []byte, fs.FileMode) error) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return write(file, data, 0o600)
}
