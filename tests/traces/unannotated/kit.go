// Tracing and load, shared by every program here: go build NAME.go kit.go
package main

import (
	"crypto/tls"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime/pprof"
	"runtime/trace"
	"slices"
	"sync"
	"time"
)

var (
	out   = flag.String("o", "trace.out", "file to write the execution trace to")
	fixed = flag.Bool("fixed", false, "remove the fault")
	role  = flag.String("role", "", "run as a child: peer or load")
	base  = flag.String("base", "", "address that the load goes to")
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func pick[T any](faulty, good T) T {
	if *fixed {
		return good
	}
	return faulty
}

type stopwatch struct {
	mu  sync.Mutex
	all []time.Duration
}

func (s *stopwatch) add(d time.Duration) { s.mu.Lock(); s.all = append(s.all, d); s.mu.Unlock() }

func (s *stopwatch) median() (int, time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.all) == 0 {
		return 0, 0
	}
	slices.Sort(s.all)
	return len(s.all), s.all[len(s.all)/2]
}

var handled, seen stopwatch

func measure(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		next.ServeHTTP(w, r)
		handled.add(time.Since(start))
	})
}

func loopback() net.Listener { return must(net.Listen("tcp", "127.0.0.1:0")) }

func serve(h http.Handler) string {
	l := loopback()
	go (&http.Server{Handler: measure(h), ReadHeaderTimeout: time.Minute}).Serve(l)
	return "http://" + l.Addr().String()
}

func serveH2(h http.Handler) string {
	s := httptest.NewUnstartedServer(measure(h))
	s.EnableHTTP2 = true
	s.StartTLS()
	return s.URL
}

// child starts this program again in a role; it ends when this process does.
func child(args ...string) (io.Writer, io.Reader) {
	cmd := exec.Command(os.Args[0], append(args, fmt.Sprintf("-fixed=%t", *fixed))...)
	cmd.Stderr = os.Stderr
	in, output := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	must(0, cmd.Start())
	children = append(children, cmd, in)
	return in, output
}

var children []any

// peer runs start in another process and returns the address that it gives.
func peer(start func() string) (address string) {
	switch *role {
	case "peer":
		fmt.Println(start())
		io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	case "":
		_, output := child("-role=peer")
		must(fmt.Fscanln(output, &address))
	}
	return address
}

// Load is a closed loop of users. Outside puts them in another process.
type Load struct {
	Users, Each          int
	Pause                time.Duration
	Outside, NoKeepAlive bool
	Path                 func(n int) string
}

func (l Load) run(url string) {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64, DisableKeepAlives: l.NoKeepAlive,
		ForceAttemptHTTP2: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	var wg sync.WaitGroup
	for u := range l.Users {
		wg.Go(func() {
			time.Sleep(l.Pause * time.Duration(u) / time.Duration(l.Users))
			for i := range l.Each {
				time.Sleep(l.Pause)
				start := time.Now()
				resp := must(client.Get(url + l.Path(u*l.Each+i)))
				io.Copy(io.Discard, resp.Body)
				resp.Body.Close()
				if resp.StatusCode >= 400 {
					log.Fatal(resp.Status)
				}
				seen.add(time.Since(start))
			}
		})
	}
	wg.Wait()
}

// against prepares the load and returns the function that applies it.
func (l Load) against(url string) func() {
	if *role == "load" {
		fmt.Println("ready")
		fmt.Scanln(new(string))
		l.run(*base)
		_, latency := seen.median()
		fmt.Println(int64(latency))
		io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}
	if !l.Outside {
		return func() { l.run(url) }
	}
	in, output := child("-role=load", "-base="+url)
	fmt.Fscanln(output, new(string))
	return func() {
		fmt.Fprintln(in, "go")
		var latency time.Duration
		must(fmt.Fscanln(output, &latency))
		seen.add(latency)
	}
}

const withSamples, withoutSamples = true, false

func record(samples bool, work func()) {
	f := must(os.Create(*out))
	if samples {
		must(0, pprof.StartCPUProfile(io.Discard))
	}
	must(0, trace.Start(f))
	start := time.Now()
	work()
	wall := time.Since(start)
	time.Sleep(2 * time.Millisecond)
	n, handler := handled.median()
	trace.Stop()
	f.Close()
	_, latency := seen.median()
	fmt.Printf("{\"wall_ns\":%d,\"requests\":%d,\"median_ns\":%d,\"latency_ns\":%d}\n", wall, n, handler, latency)
}
