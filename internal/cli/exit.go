package cli

import (
	"errors"
	"fmt"
	"os"
)

// The exit codes.
const (
	exitOK          = 0
	exitFailed      = 1 // work failed, or the run gave up
	exitRefused     = 2 // wrong usage, or a start that was refused with nothing spent
	exitInterrupted = 130
	exitTerminated  = 143
)

// exitError gives an error its exit code. With no err, all has been said already.
type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string {
	if e.err == nil {
		return ""
	}
	return e.err.Error()
}

func (e *exitError) Unwrap() error { return e.err }

// refuse marks err as wrong usage or a refused start. It passes nil through.
func refuse(err error) error {
	if _, marked := errors.AsType[*exitError](err); marked || err == nil {
		return err
	}
	return &exitError{code: exitRefused, err: err}
}

func refusef(format string, args ...any) error { return refuse(fmt.Errorf(format, args...)) }

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.code
	}
	if err != nil {
		return exitFailed
	}
	return exitOK
}

// inRun reports whether the command was given by a run's agent, gate or hook.
func inRun() bool { return os.Getenv("HENCH_RUN_ID") != "" }

// refuseAgent keeps an agent from loosening the terms of its next run.
func refuseAgent(what string) error {
	if !inRun() {
		return nil
	}
	return refusef("an agent in a run cannot change %s\nSay in your summary what should change.", what)
}
