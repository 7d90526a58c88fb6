package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

// addCobraCommands adds the commands help and completion before cobra would, so that they can have examples.
func addCobraCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	describe := func(cmd *cobra.Command, short, example string) {
		cmd.Short, cmd.Long, cmd.Example = short, "", strings.ReplaceAll(example, "PROGRAM", root.Name())
	}
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			describe(cmd, "Show a command's help", "  PROGRAM help run")
		case "completion":
			describe(cmd, "Print a shell's completion script", loadCompletions("bash"))
			for _, shell := range cmd.Commands() {
				describe(shell, "Print the completion script for "+shell.Name(), loadCompletions(shell.Name()))
			}
		}
	}
}

func loadCompletions(shell string) string {
	switch shell {
	case "fish":
		return "  PROGRAM completion fish | source    # in ~/.config/fish/config.fish"
	case "powershell":
		return "  PROGRAM completion powershell | Out-String | Invoke-Expression    # in $PROFILE"
	case "zsh":
		return "  source <(PROGRAM completion zsh)    # in ~/.zshrc, after compinit"
	default:
		return "  source <(PROGRAM completion bash)    # in ~/.bashrc; needs the bash-completion package"
	}
}
