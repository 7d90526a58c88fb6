// Hench runs coding agents unattended in a git repo.
package main

import (
	"os"

	"hench/internal/cli"
)

func main() { os.Exit(cli.Main()) }
