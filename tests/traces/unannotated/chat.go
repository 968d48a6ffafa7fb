// Chat echoes lines to its clients over TCP.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"math/rand"
	"net"
	"time"
)

func session(conn net.Conn) {
	outgoing := make(chan string, 8)
	defer close(outgoing)
	go func() {
		for line := range outgoing {
			fmt.Fprintln(conn, line)
		}
	}()
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		outgoing <- lines.Text()
	}
}

func visitor(address string) {
	conn := must(net.Dial("tcp", address))
	for replies := bufio.NewReader(conn); ; {
		time.Sleep(time.Duration(50+rand.Intn(300)) * time.Millisecond)
		fmt.Fprintln(conn, "hello")
		replies.ReadString('\n')
	}
}

func main() {
	flag.Parse()
	l := loopback()
	go func() {
		for {
			go session(must(l.Accept()))
		}
	}()
	for range 30 {
		go visitor(l.Addr().String())
	}
	time.Sleep(30 * time.Millisecond)
	record(withSamples, func() {
		for range 10 {
			go visitor(l.Addr().String())
			time.Sleep(60 * time.Millisecond)
		}
	})
}
