package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"hench/internal/git"
	"hench/internal/guard"
	"hench/internal/proc"
	"hench/internal/shell"
)

type commandInput struct {
	Command, Cwd string
	Timeout      int64
}

// installedShell returns bash if it is installed, since models write for bash, and otherwise sh.
func installedShell() string {
	if proc.Installed("bash") {
		return "bash"
	}
	return "sh"
}

func (b *Box) commandTool() tool {
	description := fmt.Sprintf("Run a command line in a new %s with no input, and get all that it prints. "+
		"Whatever it leaves running is ended.", b.shell)
	if limit := b.config.CommandTimeout; limit > 0 {
		description += fmt.Sprintf(" It is stopped after %v.", limit)
	}
	if !b.config.Guard.Open {
		description += " The usual tools, toolchains, git and the project's scripts are allowed. " +
			"Commands that reach beyond this checkout, such as pushing, deploying and requests to other hosts, are not."
	}
	return tool{
		name: "run_command", description: description, run: typed(b.runCommand),
		params: []param{
			{name: "command", Kind: text, need: required, About: "The command line."},
			{name: "cwd", Kind: text, About: "The folder to run it in, from the project's folder."},
			{name: "timeout", Kind: integer, About: "A shorter time limit, in milliseconds."},
		},
	}
}

func (b *Box) runCommand(ctx context.Context, in commandInput) (string, error) {
	dir, err := b.existingFolder(cmp.Or(in.Cwd, "."))
	if err != nil {
		return "", err
	}
	if err := b.config.Guard.Check(in.Command, dir); err != nil {
		return "", b.noteDenial(in.Command, err)
	}
	return b.run(ctx, []string{b.shell, "-c", "--", in.Command}, dir, time.Duration(in.Timeout)*time.Millisecond)
}

type gitInput struct{ Subcommand, Args string }

func (b *Box) gitTool() tool {
	return tool{
		name: "git", run: typed(b.runGit),
		description: "Run git in the project's folder.",
		params: []param{
			{name: "subcommand", Kind: text, need: required, About: "Such as status, diff or log."},
			{name: "args", Kind: text, About: "Its arguments, quoted as for a shell. No shell runs, so there are no pipes or variables."},
		},
	}
}

func (b *Box) runGit(ctx context.Context, in gitInput) (string, error) {
	line := strings.TrimSpace("git " + in.Subcommand + " " + in.Args)
	args, ok := guard.Words(line)
	if !ok {
		return "", guard.Deny("The git tool runs no shell, so it takes only words and closed quotes. " +
			"Put text that holds $ ` ; | & < > ( or ) in single quotes, or use run_command.")
	}
	if err := b.config.Guard.Check(shell.Join(args...), b.paths.Project()); err != nil {
		return "", b.noteDenial(line, err)
	}
	return b.run(ctx, args, b.paths.Project(), 0)
}

func (b *Box) noteDenial(command string, err error) error {
	if r, ok := errors.AsType[*guard.Denial](err); ok && r.Unlisted && !slices.Contains(b.denied, command) {
		b.denied = append(b.denied, command)
	}
	return err
}

// run runs a command that the guard has allowed. A timeout of 0 means Config.CommandTimeout.
func (b *Box) run(ctx context.Context, args []string, dir string, timeout time.Duration) (string, error) {
	limit := b.config.CommandTimeout
	if timeout == 0 || limit > 0 && timeout > limit {
		timeout = limit
	}
	out := &clipper{limit: maxCommandOutput}
	cmd := proc.Command{Args: args, Dir: dir, Stdout: out, Stderr: out, Timeout: timeout}
	cmd.Env, cmd.Unset = b.environment()
	err := b.config.Runner.Run(ctx, cmd)
	printed := cmp.Or(out.String(), "(no output)")
	_, exited := errors.AsType[*proc.ExitError](err)
	switch {
	case err == nil:
		return printed, nil
	case exited:
		return "", fmt.Errorf("The command %w.\n%s", err, printed)
	case errors.Is(err, proc.ErrTimeout) && timeout == limit:
		return "", guard.Deny("The command was stopped after %v, which is the most allowed (setting: hench.guard.commandTimeout). "+
			"Run a smaller part, such as the tests of one package.\n%s", limit, printed)
	case errors.Is(err, proc.ErrTimeout):
		return "", fmt.Errorf("The command was stopped after %v, the timeout of this call, which is in milliseconds.\n%s", timeout, printed)
	}
	return "", fmt.Errorf("run the command: %w", err)
}

// environment returns the variables to add to hench's environment for a command, and the names to remove from it.
func (b *Box) environment() (add, unset []string) {
	// These variables would make git or the shell do something other than what the guard has checked.
	unset = slices.Concat(git.LocationVariables(), []string{"BASH_ENV", "BASHOPTS", "SHELLOPTS", "CDPATH"})
	for _, entry := range os.Environ() {
		if b.isHidden(entry) {
			unset = append(unset, variableName(entry))
		}
	}
	add = slices.Concat([]string{"GIT_TERMINAL_PROMPT=0", "GIT_EDITOR=true"}, b.config.Env)
	return slices.DeleteFunc(add, b.isHidden), unset
}

func (b *Box) isHidden(entry string) bool {
	name := variableName(entry)
	return slices.Contains(b.config.HideEnv, name) || strings.Contains(strings.ToUpper(name), "API_KEY") ||
		slices.Contains([]string{"ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "CLAUDE_CODE_OAUTH_TOKEN", "OPENAI_ADMIN_KEY", "AWS_BEARER_TOKEN_BEDROCK"}, name)
}

func variableName(assignment string) string {
	name, _, _ := strings.Cut(assignment, "=")
	return name
}
