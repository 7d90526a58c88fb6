package git

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// ReadBlobs returns the contents of some blobs, byte for byte.
func (r *Repo) ReadBlobs(ctx context.Context, blobs []Hash) (map[Hash]string, error) {
	if len(blobs) == 0 {
		return nil, nil
	}
	out, err := r.exec(ctx, call{
		args:  []string{"cat-file", "--batch=%(objectsize)"},
		stdin: strings.Join(appendHashes(nil, blobs), "\n") + "\n",
	})
	if err != nil {
		return nil, err
	}
	contents := make(map[Hash]string, len(blobs))
	for _, blob := range blobs {
		header, rest, _ := strings.Cut(out, "\n")
		size, err := strconv.Atoi(header)
		if err != nil || size >= len(rest) {
			return nil, fmt.Errorf("read blob %s: git answered %q", blob.Short(), header)
		}
		contents[blob] = rest[:size]
		out = rest[size+1:]
	}
	return contents, nil
}

// RawMessage returns a commit's message as it is stored.
func (r *Repo) RawMessage(ctx context.Context, commit Hash) (string, error) {
	out, err := r.text(ctx, "cat-file", "commit", string(commit))
	_, message, _ := strings.Cut(out, "\n\n")
	return message, err
}
