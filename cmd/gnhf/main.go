// Gnhf is `hench goal` under gnhf's names.
package main

import (
	"os"

	"hench/internal/cli"
	"hench/internal/engine"
	"hench/internal/goal"
)

func main() { os.Exit(cli.Main(goal.Gnhf, engine.SystemClock{})) }
