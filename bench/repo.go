package main

import (
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const gitignore = "node_modules/\ndist/\ncoverage/\n*.log\n*.o\n.env\n.DS_Store\n"

// newOrigin makes a repo to take copies of: source files and a backlog, in one commit.
func (l *lab) newOrigin(ctx context.Context, files int, b backlog) (string, error) {
	dir, err := os.MkdirTemp(l.root, "origin-")
	if err != nil {
		return "", err
	}
	if err := l.runAll(ctx, dir, []string{"git", "init", "-q"}, []string{"hench", "init"}); err != nil {
		return "", err
	}
	for _, tree := range []map[string]string{sources(files), b.files()} {
		for path, text := range tree {
			if err := writeFile(filepath.Join(dir, path), text); err != nil {
				return "", err
			}
		}
	}
	// Pack once, now. So many loose objects would otherwise start a gc during a
	// timed run.
	return dir, l.runAll(ctx, dir,
		[]string{"git", "add", "-A"},
		[]string{"git", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "commit", "-qm", "Start the project"},
		[]string{"git", "gc", "-q"},
	)
}

// freshCopy makes a checkout of origin that looks as if it had been left alone for a while.
func (l *lab) freshCopy(ctx context.Context, origin, name string) (string, error) {
	dir, err := os.MkdirTemp(l.root, name+"-")
	if err != nil {
		return "", err
	}
	err = l.runAll(ctx, dir, []string{"git", "clone", "-q", origin, "."}, []string{"git", "remote", "remove", "origin"})
	if err != nil {
		return "", err
	}
	return dir, l.age(ctx, dir)
}

// copyWithSlots makes a freshCopy, runs a hench command there to make its
// slots, and rewinds the copy.
func (l *lab) copyWithSlots(ctx context.Context, origin string, hench command) (string, error) {
	dir, err := l.freshCopy(ctx, origin, "hench")
	if err != nil {
		return "", err
	}
	start, err := l.output(ctx, dir, "git", "rev-parse", "HEAD")
	if err != nil {
		return "", err
	}
	if _, _, err := l.run(ctx, dir, hench); err != nil {
		return "", err
	}
	const rewind = `git checkout -qB main $0 && git for-each-ref --format='delete %(refname)' refs/heads/hench | git update-ref --stdin && rm -rf .git/hench .hench/runs`
	if err := l.runAll(ctx, dir, []string{"sh", "-c", rewind, start}); err != nil {
		return "", err
	}
	return dir, l.age(ctx, dir)
}

// age backdates a checkout's files. Git distrusts a file that is as new as the
// index, and reads it again at every scan.
func (l *lab) age(ctx context.Context, dir string) error {
	past := time.Now().Add(-time.Hour)
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Name() == ".git" {
			return fs.SkipDir
		}
		return os.Chtimes(path, past, past)
	})
	if err != nil {
		return err
	}
	return l.runAll(ctx, dir, []string{"git", "update-index", "--refresh"})
}

// newCheckout makes one checkout with an empty backlog.
func (l *lab) newCheckout(ctx context.Context, files int) (string, error) {
	origin, err := l.newOrigin(ctx, files, backlog{})
	if err != nil {
		return "", err
	}
	return l.freshCopy(ctx, origin, "goal")
}

// sources returns n files by path, the same every time: about ten to a folder, two to five folders deep.
func sources(n int) map[string]string {
	var (
		tops  = []string{"apps", "internal", "packages", "services", "tools"}
		words = []string{"account", "api", "billing", "cache", "client", "model", "order", "search", "store", "view"}
		kinds = []string{".go", ".ts", ".py", ".md"}
		rng   = rand.New(rand.NewPCG(1, 2))
	)
	pick := func(from []string) string { return from[rng.IntN(len(from))] }

	files := map[string]string{".gitignore": gitignore, "work.txt": "The agent appends to this file.\n"}
	for len(files) < n {
		folder := pick(tops)
		for range 1 + rng.IntN(4) {
			folder += "/" + pick(words)
		}
		for range min(1+rng.IntN(19), n-len(files)) {
			path := fmt.Sprintf("%s/%s_%d%s", folder, pick(words), len(files), pick(kinds))
			files[path] = strings.Repeat("a line of "+path+"\n", 5+rng.IntN(40))
		}
	}
	return files
}
