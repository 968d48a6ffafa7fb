// Backups uploads files over a pool of sessions.
package main

import (
	"flag"
	"fmt"
	"sync"
	"time"
)

type Pool[T any] struct {
	cond *sync.Cond
	free []T
}

func (p *Pool[T]) Acquire() T {
	p.cond.L.Lock()
	defer p.cond.L.Unlock()
	for len(p.free) == 0 {
		p.cond.Wait()
	}
	item := p.free[0]
	p.free = p.free[1:]
	return item
}

func (p *Pool[T]) Release(item T) {
	p.cond.L.Lock()
	p.free = append(p.free, item)
	p.cond.L.Unlock()
	p.cond.Signal()
}

type Session struct{ sent int }

func (s *Session) Put(name string) { time.Sleep(5 * time.Millisecond); s.sent += len(name) }

func upload(p *Pool[*Session], name string) {
	s := p.Acquire()
	defer p.Release(s)
	s.Put(name)
}

func main() {
	flag.Parse()
	pool := &Pool[*Session]{cond: sync.NewCond(new(sync.Mutex))}
	for range pick(2, 24) {
		pool.Release(&Session{})
	}
	record(withSamples, func() {
		var wg sync.WaitGroup
		for dir := range 24 {
			wg.Go(func() {
				for file := range 8 {
					upload(pool, fmt.Sprint(dir, "/", file))
				}
			})
		}
		wg.Wait()
	})
}
