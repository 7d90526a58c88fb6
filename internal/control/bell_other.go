//go:build !unix

package control

// Without named pipes, a run finds its requests when it next looks.

func hangBell(string, chan<- struct{}) (takeDown func()) { return func() {} }

func ring(string) {}
