package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// store is a results folder. Under each name it keeps a value as JSON, and a log.
type store string

func (s store) load(name string, value any) (found bool, err error) {
	err = readJSON(filepath.Join(string(s), name+".json"), value)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func (s store) save(name string, value any) error {
	return writeFile(filepath.Join(string(s), name+".json"), encode(value)+"\n")
}

func (s store) saveLog(name, log string) error {
	return writeFile(filepath.Join(string(s), name+".log"), log)
}

// loadResults returns every result in the folders.
func loadResults(folders []string) ([]result, error) {
	var results []result
	for _, folder := range folders {
		for _, kind := range []string{forwardFolder, reversedFolder} {
			paths, err := filepath.Glob(filepath.Join(folder, kind, "*.json"))
			if err != nil {
				return nil, err
			}
			for _, path := range paths {
				var res result
				if err := readJSON(path, &res); err != nil {
					return nil, err
				}
				results = append(results, res)
			}
		}
	}
	if len(results) == 0 {
		return nil, fmt.Errorf("no results in %q", folders)
	}
	return results, nil
}

func readJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("read %q: %w", path, err)
	}
	return nil
}
