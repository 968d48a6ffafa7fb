// The programs in this folder each serve "request" tasks with one planted cause
// of slowness, or none. This file is what they share.
//
//	go run record.go convoy.go -o convoy.trace
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"runtime/trace"
	"sync"
	"time"
)

func record(work func()) {
	out := flag.String("o", "planted.trace", "output file")
	flag.Parse()
	file, err := os.Create(*out)
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	if err := trace.Start(file); err != nil {
		log.Fatal(err)
	}
	defer trace.Stop()
	work()
}

// serve has each client make its share of the requests, with a pause before each.
func serve(clients, requests int, pause time.Duration, handle func(number int)) {
	var done sync.WaitGroup
	for client := 0; client < clients; client++ {
		done.Add(1)
		go func(first int) {
			defer done.Done()
			for number := first; number < requests; number += clients {
				time.Sleep(pause)
				_, task := trace.NewTask(context.Background(), "request")
				handle(number)
				task.End()
			}
		}(client)
	}
	done.Wait()
}

func spin(duration time.Duration) {
	for began := time.Now(); time.Since(began) < duration; {
	}
}
