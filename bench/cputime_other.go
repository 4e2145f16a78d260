//go:build !unix

package main

import "time"

// processorTime is the clock's time here, so the machine must be otherwise idle.
func processorTime() time.Duration { return time.Duration(time.Now().UnixNano()) }
