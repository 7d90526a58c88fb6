package console

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"

	"hench/internal/app/exit"

	"golang.org/x/term"
)

// Interactive reports whether there is a person to ask.
func (c *Console) Interactive() bool { return IsTerminal(c.In) && IsTerminal(c.Err) }

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Ask returns a terminal's next line, trimmed and in lower case. At the end of input the error is io.EOF.
func Ask(ctx context.Context, in io.Reader, out io.Writer, question string) (string, error) {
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
		return "", &exit.Error{Code: exit.Interrupted}
	case answer, ok := <-answers:
		if !ok {
			return "", io.EOF
		}
		return answer, nil
	}
}

// Confirm asks a question, and reports whether the answer is y or yes.
func (c *Console) Confirm(ctx context.Context, question string) (bool, error) {
	answer, err := Ask(ctx, c.In, c.Err, question+" [y/N] ")
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return answer == "y" || answer == "yes", err
}
