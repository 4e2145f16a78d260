package cli

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts this test binary on the PATH as evoae.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"evoae": func() { os.Exit(Main()) }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("EVOAE_CACHE", filepath.Join(env.WorkDir, "cache"))
			env.Setenv("EVOAE_PYTHON", os.Getenv("EVOAE_PYTHON"))
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "python" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return os.Getenv("EVOAE_PYTHON") != "", nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":   exitsCommand,
			"sensors": sensorsCommand,
			"bars":    barsCommand,
		},
	})
}

// exits CODE ARGS... runs evoae and checks its exit code.
func exitsCommand(ts *testscript.TestScript, _ bool, args []string) {
	if got := exitCode(ts.Exec("evoae", args[1:]...)); strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit code %d, want %s", got, args[0])
	}
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}

// sensors FILE ROWS SEED [SHIFT] writes sensorTable.
func sensorsCommand(ts *testscript.TestScript, _ bool, args []string) {
	var numbers [3]int
	for i, arg := range args[1:] {
		var err error
		numbers[i], err = strconv.Atoi(arg)
		ts.Check(err)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(sensorTable(numbers[0], numbers[1], float64(numbers[2]))), 0o666))
}

// sensorTable has five readings that follow from two hidden causes, and a class
// that follows from the first. The pressure is off by shift.
func sensorTable(rows, seed int, shift float64) string {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	var table strings.Builder
	table.WriteString("heat,pressure,flow,speed,power,state\n")
	for range rows {
		load, weather := random.NormFloat64(), random.NormFloat64()
		for _, reading := range []float64{60 + 5*load + weather, 30 + 2*load + shift, 10 - weather, 900 + 40*load, 5 + load - weather} {
			fmt.Fprintf(&table, "%.3f,", reading+0.05*random.NormFloat64())
		}
		table.WriteString(map[bool]string{true: "idle\n", false: "busy\n"}[math.Signbit(load)])
	}
	return table.String()
}

// bars FOLDER SIDE writes images with one bar each, in the subfolders flat and upright.
func barsCommand(ts *testscript.TestScript, _ bool, args []string) {
	side, err := strconv.Atoi(args[1])
	ts.Check(err)
	ts.Check(writeBars(ts.MkAbs(args[0]), side))
}

func writeBars(folder string, side int) error {
	for i := range 2 * side {
		picture, class := image.NewGray(image.Rect(0, 0, side, side)), []string{"flat", "upright"}[i%2]
		for along := range side {
			at := [2]int{along, i / 2}
			picture.SetGray(at[i%2], at[1-i%2], color.Gray{Y: 255})
		}
		path := filepath.Join(folder, class, fmt.Sprintf("%d-%d.png", side, i/2))
		var file bytes.Buffer
		if err := errors.Join(png.Encode(&file, picture), os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, file.Bytes(), 0o666)); err != nil {
			return err
		}
	}
	return nil
}
