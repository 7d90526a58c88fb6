package console

import (
	"os"
	"os/signal"
	"syscall"
)

// SurviveHangups keeps a closed terminal or pipe from ending the run.
// The signals are caught, not ignored, since child processes would inherit an ignored signal.
func SurviveHangups() { signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE) }
