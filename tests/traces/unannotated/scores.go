// Scores serves a leaderboard, over HTTP/2, from a key-value server with a line protocol.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"
)

type Cache struct {
	address string
	idle    chan net.Conn
}

func (c *Cache) roundTrip(command string) string {
	var conn net.Conn
	select {
	case conn = <-c.idle:
	default:
		conn = must(net.Dial("tcp", c.address))
	}
	defer func() { c.idle <- conn }()
	fmt.Fprintln(conn, command)
	return must(bufio.NewReader(conn).ReadString('\n'))
}

func (c *Cache) Name(id string) string { return c.roundTrip("GET " + id) }

func (c *Cache) Rank(id string) string { return c.roundTrip("RANK " + id) }

type Server struct{ cache *Cache }

func (s *Server) leaderboard(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, s.cache.Name(r.URL.Path), s.cache.Rank(r.URL.Path))
}

func keyValueServer() string {
	l := loopback()
	go func() {
		for {
			conn := must(l.Accept())
			go func() {
				for lines := bufio.NewScanner(conn); lines.Scan(); {
					if strings.HasPrefix(lines.Text(), "RANK") && !*fixed {
						time.Sleep(18 * time.Millisecond)
					}
					fmt.Fprintln(conn, "7")
				}
			}()
		}
	}()
	return l.Addr().String()
}

func main() {
	flag.Parse()
	s := &Server{&Cache{peer(keyValueServer), make(chan net.Conn, 64)}}
	record(withSamples, Load{Users: 5, Each: 24, Pause: 3 * time.Millisecond, Outside: true, Path: func(n int) string { return fmt.Sprint("/", n) }}.against(serveH2(http.HandlerFunc(s.leaderboard))))
}
