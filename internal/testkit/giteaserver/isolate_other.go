//go:build !unix

package giteaserver

import (
	"errors"
	"os/exec"
)

const canRun = false

func isolate(*exec.Cmd) error { return errors.ErrUnsupported }
