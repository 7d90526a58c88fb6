//go:build !unix

package control

// Without named pipes, a run finds its requests when it next looks.

func listenForWake(string, chan<- struct{}) (stop func()) { return func() {} }

func wake(string) {}
