package agent

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"hench/internal/proc"
	"hench/internal/secret"
)

// program is a Runner that is itself the program.
type program func(context.Context, proc.Command) error

func (p program) Run(ctx context.Context, cmd proc.Command) error { return p(ctx, cmd) }

func ignore([]byte) bool { return false }

func TestCLIExitErrors(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	for _, tc := range []struct{ stdout, stderr, want string }{
		{"", " \n", " and produced no output"},
		{"", "boom\n", ": boom"},
		{`{"error":"a"}` + "\nnoise\n" + `{"error":{"message":"b"}}`, "boom", ": boom\na\nb"},
		{`{"is_error":true,"result":" ","subtype":"c"}`, "", ": c"},
		{`{"type":"error","message":"d"}` + "\n" + `{"type":"text","message":"e"}`, "", ": d"},
		{long + "\n", "", ": " + long[:quoteSize]},
		{"", long + "hunter2hunter2", ": " + long[:tailSize-len(secret.Mark)] + secret.Mark},
	} {
		req := Request{Env: []string{"PASSWORD=hunter2hunter2"}, Runner: program(func(_ context.Context, cmd proc.Command) error {
			_, _ = io.WriteString(cmd.Stdout, tc.stdout)
			_, _ = io.WriteString(cmd.Stderr, tc.stderr)
			return &proc.ExitError{Code: 3}
		})}
		if err := (CLI{Name: "x"}).Run(t.Context(), req, nil, ignore); err == nil || err.Error() != "x exited with code 3"+tc.want {
			t.Errorf("got %.80q, want %.80q", err, tc.want)
		}
	}
}

func TestCLIEndsAProgramThatLingers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		req := Request{Prompt: "result\n", Runner: program(func(ctx context.Context, cmd proc.Command) error {
			_, _ = io.Copy(cmd.Stdout, cmd.Stdin)
			<-ctx.Done()
			return context.Cause(ctx)
		})}
		err := CLI{}.Run(t.Context(), req, nil, func(line []byte) bool { return string(line) == req.Prompt })
		if err != nil || time.Since(start) != exitGrace {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
	})
}

func TestCLILeavesAProgramThatRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		req := Request{Runner: program(func(ctx context.Context, cmd proc.Command) error {
			_, _ = io.WriteString(cmd.Stdout, "refused\nworking\n")
			time.Sleep(time.Hour)
			return ctx.Err()
		})}
		if err := (CLI{}).Run(t.Context(), req, nil, func(line []byte) bool { return string(line) == "refused\n" }); err != nil {
			t.Error(err)
		}
	})
}

func TestCLIKeepsItsTranscriptSmallAndClean(t *testing.T) {
	var transcript bytes.Buffer
	req := Request{
		Env: []string{"TOKEN=hunter2hunter2"}, Transcript: &transcript,
		Runner: program(func(_ context.Context, cmd proc.Command) error {
			chunk := bytes.Repeat([]byte("x"), 50_000)
			for range 2000 {
				_, _ = cmd.Stdout.Write(chunk)
			}
			_, _ = io.WriteString(cmd.Stdout, "\n\xff hunter2")
			_, _ = io.WriteString(cmd.Stdout, "hunter2")
			return nil
		}),
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := CLI{}.Run(t.Context(), req, nil, ignore)
	runtime.ReadMemStats(&after)

	const want = `{"type":"hench","note":"dropped a line of 100000001 bytes"}` + "\n? [redacted]\n"
	if err != nil || transcript.String() != want {
		t.Errorf("got %.200q, %v", &transcript, err)
	}
	if grown := after.TotalAlloc - before.TotalAlloc; grown > 8*maxLine {
		t.Errorf("allocated %d MB", grown>>20)
	}
}

func TestCLIStopsWhenTheTranscriptCannotBeWritten(t *testing.T) {
	reader, closed := io.Pipe()
	_ = reader.Close()
	req := Request{Transcript: closed, Runner: program(func(ctx context.Context, cmd proc.Command) error {
		_, _ = io.WriteString(cmd.Stdout, "line\n")
		<-ctx.Done()
		return context.Cause(ctx)
	})}
	if err := (CLI{}).Run(t.Context(), req, nil, ignore); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func TestCLIThatCannotStartIsPermanent(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-ins are shell scripts")
	}
	t.Chdir(t.TempDir())
	for name, body := range map[string]string{"works": "echo anything; test $# = 0", "broken": "echo no node >&2; exit 127"} {
		if err := os.WriteFile(name, []byte("#!/bin/sh\n"+body), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	cli := func(name string) CLI {
		return CLI{Name: "x", Path: "." + string(filepath.Separator) + name, Install: "Get it."}
	}
	elsewhere := Request{Runner: proc.Direct{}, Dir: t.TempDir()}

	if err := errors.Join(cli("works").Check(t.Context()), cli("works").Run(t.Context(), elsewhere, nil, ignore)); err != nil {
		t.Error(err)
	}
	for _, err := range []error{
		cli("broken").Check(t.Context()), cli("missing").Check(t.Context()), cli("missing").Run(t.Context(), elsewhere, nil, ignore),
	} {
		if e, ok := errors.AsType[*Error](err); !ok || e.Class != Permanent || e.Fix != "Get it." {
			t.Errorf("got %v", err)
		}
	}
}
