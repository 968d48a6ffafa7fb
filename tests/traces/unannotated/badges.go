// Badges renders badges on a pool of workers.
package main

import (
	"flag"
	"fmt"
	"html"
	"io"
	"net/http"
	"time"
)

type job struct {
	text string
	done chan string
}

var jobs = make(chan job)

func renderer() {
	for j := range jobs {
		j.done <- "<svg>" + html.EscapeString(j.text) + "</svg>"
	}
}

func handleBadge(w http.ResponseWriter, r *http.Request) {
	j := job{r.URL.Path, make(chan string, 1)}
	jobs <- j
	io.WriteString(w, <-j.done)
}

func main() {
	flag.Parse()
	for range 16 {
		go renderer()
	}
	record(withSamples, Load{Users: 6, Each: 30, Pause: 15 * time.Millisecond, Outside: true, Path: func(n int) string { return fmt.Sprint("/", n) }}.against(serve(http.HandlerFunc(handleBadge))))
}
