// Regions ends regions that it did not begin in the trace, rightly and wrongly.
//
//	go run regions.go -o regions.trace
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"runtime/trace"
)

var ctx = context.Background()

// The trace starts two levels down, so the outer two regions have only their ends in it.
func descend(depth int, start func()) {
	trace.WithRegion(ctx, "recursive", func() {
		if depth == 2 {
			start()
		}
		if depth > 0 {
			descend(depth-1, start)
		}
	})
}

func main() {
	out := flag.String("o", "regions.trace", "output file")
	flag.Parse()
	file, err := os.Create(*out)
	if err != nil {
		log.Fatal(err)
	}
	handed, done := make(chan *trace.Region), make(chan bool)
	go func() {
		(<-handed).End()
		done <- true
	}()
	descend(3, func() { trace.Start(file) })

	twice := trace.StartRegion(ctx, "twice")
	twice.End()
	twice.End()

	handed <- trace.StartRegion(ctx, "to an older goroutine")
	<-done

	region := trace.StartRegion(ctx, "to a new goroutine")
	go func() {
		region.End()
		done <- true
	}()
	<-done
	trace.Stop()
}
