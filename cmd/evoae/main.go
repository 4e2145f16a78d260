// Command evoae trains autoencoders by evolution, by gradients or by both, and
// turns tables and images into codes, anomaly scores and classes.
//
// Run "evoae help" for the commands.
package main

import (
	"os"

	"github.com/evoae/evoae/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
