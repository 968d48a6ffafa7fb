// Leases does a little work under a lease that is renewed meanwhile.
package main

import (
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"net/http"
	"time"
)

func keepAlive(ctx context.Context, name string) {
	tick := time.NewTicker(time.Minute)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			log.Println("renewed", name)
		case <-ctx.Done():
			return
		}
	}
}

func handleLease(w http.ResponseWriter, r *http.Request) {
	go keepAlive(pick(context.WithoutCancel(r.Context()), r.Context()), r.URL.Path)
	fmt.Fprintf(w, "%x\n", sha256.Sum256([]byte(r.URL.Path)))
}

func main() {
	flag.Parse()
	record(withoutSamples, Load{Users: 3, Each: 70, Pause: 6 * time.Millisecond, Outside: true, NoKeepAlive: true, Path: func(n int) string { return fmt.Sprint("/", n) }}.against(serve(http.HandlerFunc(handleLease))))
}
