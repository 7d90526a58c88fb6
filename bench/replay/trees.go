package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

const (
	noMode        = "000000"
	submoduleMode = "160000"
)

// changedFiles returns both versions of each file that a commit changes. A move is a removal and an addition.
func changedFiles(ctx context.Context, clone shell, c commit) ([]fileChange, error) {
	raw, err := clone.git(ctx, "diff-tree", "-r", "-z", "--no-renames", c.Parent, c.Hash)
	if err != nil {
		return nil, err
	}
	var files []fileChange
	for entry := range slices.Chunk(strings.Split(raw, "\x00"), 2) {
		if len(entry) < 2 {
			break
		}
		fields := strings.Fields(strings.TrimPrefix(entry[0], ":")) // two modes, two hashes and a status
		f := fileChange{path: entry[1]}
		if f.before, err = readVersion(ctx, clone, fields[0], fields[2]); err != nil {
			return nil, err
		}
		if f.after, err = readVersion(ctx, clone, fields[1], fields[3]); err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

func readVersion(ctx context.Context, clone shell, mode, hash string) (version, error) {
	switch mode {
	case noMode:
		return version{}, nil
	case submoduleMode:
		return version{mode: mode, hash: hash, text: hash}, nil
	}
	text, err := clone.git(ctx, "cat-file", "blob", hash)
	return version{mode: mode, hash: hash, text: text}, err
}

// makeTree returns the hash of a revision's tree with some files replaced.
func makeTree(ctx context.Context, clone shell, revision string, replaced map[string]version) (string, error) {
	gitDir := filepath.Join(clone.dir, ".git")
	clone.env = append(slices.Clone(clone.env), "GIT_INDEX_FILE="+filepath.Join(gitDir, "replay-index"))
	if _, err := clone.git(ctx, "read-tree", revision); err != nil {
		return "", err
	}
	for path, v := range replaced {
		if v.mode != "" && v.hash == "" {
			blob := filepath.Join(gitDir, "replay-blob")
			if err := writeFile(blob, v.text); err != nil {
				return "", err
			}
			hash, err := clone.git(ctx, "hash-object", "-w", "--no-filters", blob)
			if err != nil {
				return "", err
			}
			v.hash = strings.TrimSpace(hash)
		}
		args := []string{"update-index", "--add", "--replace", "--cacheinfo", v.mode, v.hash, path}
		if v.mode == "" {
			args = []string{"update-index", "--force-remove", "--", path}
		}
		if _, err := clone.git(ctx, args...); err != nil {
			return "", fmt.Errorf("replace %q: %w", path, err)
		}
	}
	tree, err := clone.git(ctx, "write-tree")
	return strings.TrimSpace(tree), err
}
