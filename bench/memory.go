package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// peakMemory returns the most private memory that hench and its keeper held at any agent call.
// run must do one whole run with env added, which has the stand-in save a sample at each call.
//
// Private memory is RssAnon. It leaves out the pages of the program's file, which all its processes share.
func peakMemory(l *lab, maxMB float64, run func(env []string) error) ([]row, error) {
	hench := row{name: "private memory of hench", limit: maxMB, unit: megabytes}
	keeper := row{name: "private memory of its keeper", limit: maxMB, unit: megabytes}
	if runtime.GOOS != "linux" {
		hench.skipped, keeper.skipped = "needs Linux", "needs Linux"
		return []row{hench, keeper}, nil
	}

	file := filepath.Join(l.root, "memory")
	if err := writeFile(file, ""); err != nil { // an earlier scenario's must not pass for this one's
		return nil, err
	}
	if err := run([]string{"BENCH_MEMORY=" + file}); err != nil {
		return nil, err
	}
	samples, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if len(samples) == 0 {
		return nil, errors.New("the agent saved no sample of memory")
	}
	for line := range strings.Lines(string(samples)) {
		// Matching the names proves that the stand-in's two ancestors were the right processes.
		var keeperKiB, henchKiB float64
		if _, err := fmt.Sscanf(line, " keeper %g hench %g", &keeperKiB, &henchKiB); err != nil {
			return nil, fmt.Errorf("read the memory of the keeper and hench from %q: %w", line, err)
		}
		hench.value = max(hench.value, henchKiB*1024/1e6)
		keeper.value = max(keeper.value, keeperKiB*1024/1e6)
	}
	return []row{hench, keeper}, nil
}
