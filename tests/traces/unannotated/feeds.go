// Feeds serves counters, and streams of events that stay open.
package main

import (
	"flag"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"
)

var hits atomic.Int64

func handleCount(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, hits.Add(1)) }

func handleStream(w http.ResponseWriter, r *http.Request) {
	for beat := time.Tick(150 * time.Millisecond); ; {
		fmt.Fprintf(w, "data: %d\n\n", hits.Load())
		w.(http.Flusher).Flush()
		select {
		case <-beat:
		case <-r.Context().Done():
			return
		}
	}
}

func main() {
	flag.Parse()
	mux := http.NewServeMux()
	mux.HandleFunc("/count", handleCount)
	mux.HandleFunc("/stream", handleStream)
	url := serveH2(mux)
	go Load{Users: 12, Each: 1, Path: func(int) string { return "/stream" }}.run(url)
	time.Sleep(100 * time.Millisecond)
	record(withSamples, Load{Users: 4, Each: 40, Pause: 12 * time.Millisecond, Path: func(int) string { return "/count" }}.against(url))
}
