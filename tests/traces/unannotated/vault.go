// Vault serves small objects while it verifies its volumes.
package main

import (
	"crypto/md5"
	"flag"
	"fmt"
	"net/http"
	"sync"
	"time"
)

var volume = make([]byte, 1<<20)

func scrub(id int) {
	for range 25 {
		md5.Sum(volume)
	}
}

func scrubAll() {
	var wg sync.WaitGroup
	slots := make(chan struct{}, pick(24, 1))
	for id := range 24 {
		slots <- struct{}{}
		wg.Go(func() { scrub(id); <-slots })
	}
	wg.Wait()
}

func handleObject(w http.ResponseWriter, r *http.Request) {
	found := make(chan int)
	go func() { found <- len(r.URL.Path) }()
	fmt.Fprintln(w, <-found)
}

func main() {
	flag.Parse()
	load := Load{Users: 8, Each: 3, Pause: 10 * time.Millisecond, Path: func(n int) string { return fmt.Sprint("/", n) }}.against(serve(http.HandlerFunc(handleObject)))
	record(withoutSamples, func() { go scrubAll(); load() })
}
