// Printer converts documents on a pool of workers.
package main

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"time"
)

type ticket struct {
	name   string
	result chan int
}

type Spooler struct{ queue chan ticket }

func convert(name string) int { time.Sleep(6 * time.Millisecond); return len(name) }

func (s *Spooler) work() {
	for t := range s.queue {
		t.result <- convert(t.name)
	}
}

func (s *Spooler) Submit(ctx context.Context, name string) int {
	t := ticket{name, make(chan int, 1)}
	s.queue <- t
	select {
	case pages := <-t.result:
		return pages
	case <-ctx.Done():
		return 0
	}
}

func main() {
	flag.Parse()
	s := &Spooler{make(chan ticket, 256)}
	for range pick(3, 32) {
		go s.work()
	}
	h := func(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, s.Submit(r.Context(), r.URL.Path)) }
	record(withoutSamples, Load{Users: 18, Each: 14, Pause: time.Millisecond, Outside: true, Path: func(n int) string { return fmt.Sprint("/", n) }}.against(serve(http.HandlerFunc(h))))
}
