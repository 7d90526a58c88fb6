// Hench-fleet spreads a backlog over several machines, with Temporal.
package main

import (
	"os"

	"hench/internal/cli"
	"hench/internal/engine"
	"hench/internal/fleet/temporal"
)

func main() { os.Exit(cli.FleetMain(temporal.Defaults().Dial, engine.SystemClock{})) }
