// Package exit gives errors their exit codes.
package exit

import (
	"errors"
	"fmt"
)

// The exit codes.
const (
	OK          = 0
	Failed      = 1 // work failed, or the run gave up
	Refused     = 2 // wrong usage, or a start that was refused with nothing spent
	Interrupted = 130
	Terminated  = 143
)

// Error gives an error its exit code. If Err is nil, the command has already reported the cause, and nothing more is printed.
type Error struct {
	Code int
	Err  error
}

func (e *Error) Error() string {
	if e.Err == nil {
		return ""
	}
	return e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Refuse marks err as wrong usage or a refused start. It passes nil through.
func Refuse(err error) error {
	if _, marked := errors.AsType[*Error](err); marked || err == nil {
		return err
	}
	return &Error{Code: Refused, Err: err}
}

// Refusef is Refuse for a new error.
func Refusef(format string, args ...any) error { return Refuse(fmt.Errorf(format, args...)) }

// Code is the exit code that err calls for.
func Code(err error) int {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Code
	}
	if err != nil {
		return Failed
	}
	return OK
}
