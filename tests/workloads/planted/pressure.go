// Pressure: requests allocate so fast, beside a heap full of pointers, that they must help the collector.
package main

import (
	"runtime/debug"
	"time"
)

type node struct{ left, right *node }

var (
	index   *node
	scratch [2][]byte
)

func grow(depth int) *node {
	if depth == 0 {
		return nil
	}
	return &node{grow(depth - 1), grow(depth - 1)}
}

func render(number int) {
	scratch[number%2] = make([]byte, 256<<10)
}

func main() {
	index = grow(20)
	debug.SetGCPercent(30)
	record(func() { serve(2, 160, 100*time.Microsecond, render) })
}
