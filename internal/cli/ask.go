package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"

	"golang.org/x/term"
)

// interactive reports whether there is a person to ask.
func (a *app) interactive() bool { return isTerminal(a.stdin) && isTerminal(a.stderr) }

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// ask returns a terminal's next line, trimmed and in lower case. At the end of input the error is io.EOF.
func ask(ctx context.Context, in io.Reader, out io.Writer, question string) (string, error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	_, _ = io.WriteString(out, question)
	answers := make(chan string, 1)
	go func() {
		defer close(answers)
		if line, err := bufio.NewReader(in).ReadString('\n'); err == nil {
			answers <- strings.ToLower(strings.TrimSpace(line))
		}
	}()
	select {
	case <-ctx.Done():
		return "", &exitError{code: exitInterrupted}
	case answer, ok := <-answers:
		if !ok {
			return "", io.EOF
		}
		return answer, nil
	}
}

// confirm asks a question to which anything but a yes is a no.
func (a *app) confirm(ctx context.Context, question string) (bool, error) {
	answer, err := ask(ctx, a.stdin, a.stderr, question+" [y/N] ")
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return answer == "y" || answer == "yes", err
}
