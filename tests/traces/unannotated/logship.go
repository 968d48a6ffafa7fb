// Logship reads, annotates, compresses and stores a log.
package main

import (
	"bufio"
	"compress/gzip"
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"strings"
	"time"
)

func generate(_ io.Reader, w io.Writer) {
	for i := range 450 {
		fmt.Fprintf(w, "10.0.0.%d GET /page/%d 200\n", i%8, i)
	}
}

func normalize(r io.Reader, w io.Writer) {
	for lines := bufio.NewScanner(r); lines.Scan(); {
		fmt.Fprintln(w, strings.ToLower(lines.Text()))
	}
}

var places = map[string]string{}

func locate(address string) string {
	if place, ok := places[address]; ok && *fixed {
		return place
	}
	time.Sleep(time.Millisecond)
	places[address] = "somewhere"
	return places[address]
}

func annotate(r io.Reader, w io.Writer) {
	for lines := bufio.NewScanner(r); lines.Scan(); {
		fmt.Fprintln(w, lines.Text(), locate(strings.Fields(lines.Text())[0]))
	}
}

func compress(r io.Reader, w io.Writer) {
	z := gzip.NewWriter(w)
	io.Copy(z, r)
	z.Close()
}

func chain(stages ...func(io.Reader, io.Writer)) (last io.Reader) {
	for _, stage := range stages {
		in := last
		r, w := io.Pipe()
		go func() { stage(in, w); w.Close() }()
		last = r
	}
	return last
}

func main() {
	flag.Parse()
	record(withoutSamples, func() { io.Copy(sha256.New(), chain(generate, normalize, annotate, compress)) })
}
