package gate

import "testing"

func TestAnXcodeProjectWithNoPackageCannotStart(t *testing.T) {
	var output Digest
	_, _ = output.Write([]byte("error: Could not find Package.swift in this directory or any of its parent directories.\n"))
	if !toolIsMissing(1, &output) {
		t.Error("the gate counts as failed tests, which an agent would be paid to fix")
	}
}
