// Prices serves a price list that is refreshed in the background.
package main

import (
	"flag"
	"fmt"
	"math/rand"
	"net/http"
	"strconv"
	"sync"
	"time"
)

type PriceBook struct {
	mu     sync.RWMutex
	prices map[string]int
}

func download() map[string]int {
	time.Sleep(12 * time.Millisecond)
	return map[string]int{"tea": 3, "coffee": 4}
}

func (b *PriceBook) reload() {
	if *fixed {
		fresh := download()
		b.mu.Lock()
		b.prices = fresh
		b.mu.Unlock()
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.prices = download()
}

func (b *PriceBook) Lookup(item string) int {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.prices[item]
}

func withRequestID(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Request-Id", strconv.Itoa(rand.Int()))
		next.ServeHTTP(w, r)
	})
}

func main() {
	flag.Parse()
	book := &PriceBook{}
	go func() {
		for {
			book.reload()
			time.Sleep(2 * time.Millisecond)
		}
	}()
	mux := http.NewServeMux()
	mux.HandleFunc("GET /price/{item}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, book.Lookup(r.PathValue("item"))) })
	record(withoutSamples, Load{Users: 8, Each: 35, Pause: 4 * time.Millisecond, Outside: true, Path: func(int) string { return "/price/tea" }}.against(serve(withRequestID(mux))))
}
