package git

import (
	"context"
	"strings"
)

// WriteBlobs stores files of the work tree byte for byte, with no filter, and returns their blobs in order.
func (r *Repo) WriteBlobs(ctx context.Context, paths []string) ([]Hash, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	// The command has no -z, and takes quoted paths instead.
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	var input strings.Builder
	for _, path := range paths {
		input.WriteString(`"` + escape.Replace(path) + "\"\n")
	}
	out, err := r.exec(ctx, call{args: []string{"hash-object", "-w", "--no-filters", "--stdin-paths"}, stdin: input.String()})
	if err != nil {
		return nil, err
	}
	var blobs []Hash
	for _, blob := range split(out, "\n") {
		blobs = append(blobs, Hash(blob))
	}
	return blobs, nil
}

// WriteBlob stores a text.
func (r *Repo) WriteBlob(ctx context.Context, text string) (Hash, error) {
	out, err := r.exec(ctx, call{args: []string{"hash-object", "-w", "--stdin"}, stdin: text})
	return Hash(strings.TrimSpace(out)), err
}
