// Agent samples a few gauges and batches them.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"io"
	"os"
	"time"
)

func collect(ctx context.Context, every time.Duration, points chan<- float64) {
	tick := time.NewTicker(every)
	for {
		select {
		case <-tick.C:
			points <- float64(len(must(os.ReadFile("/proc/self/stat"))))
		case <-ctx.Done():
			return
		}
	}
}

func batch(ctx context.Context, points <-chan float64) {
	var pending []float64
	for flush := time.Tick(100 * time.Millisecond); ; {
		select {
		case p := <-points:
			pending = append(pending, p)
		case <-flush:
			json.NewEncoder(io.Discard).Encode(pending)
			pending = nil
		case <-ctx.Done():
			return
		}
	}
}

func main() {
	flag.Parse()
	ctx, points := context.Background(), make(chan float64, 64)
	for i := range 12 {
		go collect(ctx, time.Duration(20+5*i)*time.Millisecond, points)
	}
	go batch(ctx, points)
	record(withoutSamples, func() { time.Sleep(700 * time.Millisecond) })
}
