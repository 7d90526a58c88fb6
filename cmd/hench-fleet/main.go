// Hench-fleet spreads a backlog over several machines, with Temporal.
package main

import (
	"os"

	"hench/internal/engine"
	"hench/internal/fleet/cli"
	"hench/internal/fleet/temporal"
)

func main() { os.Exit(cli.Main(temporal.Defaults().Dial, engine.SystemClock{})) }
