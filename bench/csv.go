package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/internal/memory"
)

func (b *bench) csvJob() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "csv [FILE]",
		Short: "Reading numeric CSV as a whole evoae process, beside pandas",
		Long: `Reading numeric CSV as a whole evoae process, beside pandas.read_csv. evoae runs
inspect, which also types and summarises the columns. Without a file, one of
random numbers is made.`,
		Args: cobra.MaximumNArgs(1),
	}
	rows := cmd.Flags().Int("rows", 500_000, "rows of the file that is made")
	columns := cmd.Flags().Int("columns", 20, "its columns")
	digits := cmd.Flags().Int("digits", 6, "its significant digits; 17 is what pandas writes")
	return b.job(cmd, func(args []string) error {
		data := b.path("table.csv")
		if len(args) > 0 {
			data = args[0]
		} else if min(*rows, *columns, *digits) < 1 {
			return errors.New("every size must be at least 1")
		} else if err := writeTable(data, *rows, *columns, func(line []byte, random *rand.Rand) []byte {
			return strconv.AppendFloat(line, 100*random.NormFloat64(), 'g', *digits, 64)
		}); err != nil {
			return err
		}
		file, err := os.Stat(data)
		if err != nil {
			return err
		}
		return b.race(fmt.Sprintf("Reading %s of CSV", memory.Format(file.Size())), 0,
			b.processRunner("evoae inspect", "inspect", data), b.peerRunner("pandas", "seconds", 1, "csv", data))
	})
}
