// Savescope is a terminal save inspector and live sync monitor for people who make games.
package main

import (
	"os"

	"savescope/ui/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
