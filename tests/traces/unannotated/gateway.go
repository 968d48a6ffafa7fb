// Gateway forwards requests to one backend.
package main

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"time"
)

type Gateway struct {
	backend string
	client  *http.Client
}

func (g *Gateway) forward(w io.Writer, path string) {
	resp := must(g.client.Get(g.backend + path))
	defer resp.Body.Close()
	io.Copy(w, resp.Body)
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) { g.forward(w, r.URL.Path) }

func main() {
	flag.Parse()
	backend := peer(func() string {
		return serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(4 * time.Millisecond)
			io.WriteString(w, "ok")
		}))
	})
	g := &Gateway{backend, &http.Client{Transport: &http.Transport{MaxConnsPerHost: pick(2, 64), MaxIdleConnsPerHost: 64}}}
	record(withoutSamples, Load{Users: 16, Each: 12, Pause: time.Millisecond, Outside: true, Path: func(n int) string { return fmt.Sprint("/", n) }}.against(serve(g)))
}
