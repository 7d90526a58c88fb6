package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Every command pays for the start-up of all that its program links.
func TestOnlyHenchFleetLinksTheFleet(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "hench/cmd/hench", "hench/cmd/gnhf").Output()
	linked := strings.Fields(string(out))
	if err != nil || !slices.Contains(linked, "hench/internal/engine") {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	for _, pkg := range linked {
		for _, banned := range []string{"hench/internal/fleet", "hench/internal/testkit", "go.temporal.io"} {
			if strings.HasPrefix(pkg, banned) {
				t.Errorf("hench or gnhf links %s", pkg)
			}
		}
	}
}
