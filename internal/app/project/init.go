package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"hench/internal/atomicfile"
	"hench/internal/settings"
)

// Establish makes a folder a project of its own, even if it lies inside another project.
func Establish(ctx context.Context, dir string) (*Project, error) {
	p, err := FindInRepo(ctx, dir)
	if err != nil {
		return p, err
	}
	named := settings.LayoutAt(dir)
	if _, err := os.Stat(named.Abs(named.Rex)); err == nil {
		return p, nil
	}
	if err := os.MkdirAll(named.Abs(named.Hench), 0o777); err != nil {
		return nil, fmt.Errorf("make hench's folder: %w", err)
	}
	return FindInRepo(ctx, dir)
}

// SetUp makes the backlog and the settings file where they are missing, and returns the new paths from the project's root.
func (p *Project) SetUp() (created []string, err error) {
	if len(p.ObviousTaskFiles()) > 0 {
		err = p.HideOwnFiles()
	} else if created, err = p.makeStore(); err == nil {
		p.Tasks = p.Layout.Rex
		_, err = p.OpenBacklog(WriteBacklog)
	}
	if err != nil {
		return nil, err
	}

	config := p.Layout.Abs(p.Layout.Config())
	if _, err := os.Lstat(config); !errors.Is(err, fs.ErrNotExist) {
		return created, err
	}
	if err := os.MkdirAll(filepath.Dir(config), 0o777); err != nil {
		return nil, fmt.Errorf("make hench's folder: %w", err)
	}
	if err := atomicfile.Write(config, []byte("{\n  \"schema\": \"hench/v1\"\n}\n"), 0o644); err != nil {
		return nil, fmt.Errorf("write settings: %w", err)
	}
	return append(created, p.Layout.Config()), nil
}
