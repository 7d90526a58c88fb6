package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// peakMemory returns the peak resident memory of hench and of its keeper, as of the last agent call.
// run must do one whole run with env added, which has the stand-in save the peaks.
//
// The usage that wait reports would not do: it takes in every descendant, and so git.
func peakMemory(l *lab, maxMB float64, run func(env []string) error) ([]row, error) {
	hench := row{name: "peak memory of hench", limit: maxMB, unit: megabytes}
	keeper := row{name: "peak memory of its keeper", limit: maxMB, unit: megabytes}
	if runtime.GOOS != "linux" {
		hench.skipped, keeper.skipped = "needs Linux", "needs Linux"
		return []row{hench, keeper}, nil
	}

	file := filepath.Join(l.root, "peaks")
	if err := writeFile(file, ""); err != nil { // an earlier scenario's must not pass for this one's
		return nil, err
	}
	if err := run([]string{"BENCH_PEAKS=" + file}); err != nil {
		return nil, err
	}
	peaks, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	// Matching the names proves that the stand-in's two ancestors were the right processes.
	var keeperKiB, henchKiB float64
	if _, err := fmt.Sscanf(string(peaks), "keeper %g\nhench %g", &keeperKiB, &henchKiB); err != nil {
		return nil, fmt.Errorf("read the peaks of the keeper and hench from %q: %w", peaks, err)
	}
	hench.value, keeper.value = henchKiB*1024/1e6, keeperKiB*1024/1e6
	return []row{hench, keeper}, nil
}
