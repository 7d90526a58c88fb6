// Hench runs coding agents unattended in a git repo.
package main

import (
	"os"

	"hench/internal/cli"
	"hench/internal/engine"
	"hench/internal/goal"
)

func main() { os.Exit(cli.Main(goal.Hench, engine.SystemClock{})) }
