//go:build !linux

package main

import (
	"os"
	"os/exec"
	"time"
)

// start cannot choose cores outside Linux, so a peer may use more than evoae.
func start(cmd *exec.Cmd, _ int) (began time.Time, err error) { return time.Now(), cmd.Start() }

// peakMemory is measured on Linux only.
func peakMemory(*os.ProcessState) int64 { return 0 }
