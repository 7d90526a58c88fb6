package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
)

// describeMachine names what the numbers depend on.
func describeMachine(ctx context.Context, l *lab) (string, error) {
	git, err := l.output(ctx, l.root, "git", "--version")
	return fmt.Sprintf("%s, %d cores, %s/%s; %s; %s",
		processor(ctx), runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version(), git), err
}

func processor(ctx context.Context) string {
	if runtime.GOOS == "darwin" {
		if out, err := exec.CommandContext(ctx, "sysctl", "-n", "machdep.cpu.brand_string").Output(); err == nil {
			return strings.TrimSpace(string(out))
		}
	}
	info, _ := os.ReadFile("/proc/cpuinfo") // Without the file, the name is unknown.
	if match := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); match != nil {
		return string(match[1])
	}
	return "Unknown processor"
}
