// Watchers tells each watcher when its key changes.
package main

import (
	"context"
	"flag"
	"sync"
	"time"
)

type Store struct {
	mu      sync.Mutex
	version map[int]int
	changed map[int]chan struct{}
}

func (s *Store) signal(key int) chan struct{} {
	topic := pick(0, key)
	if s.changed[topic] == nil {
		s.changed[topic] = make(chan struct{})
	}
	return s.changed[topic]
}

func (s *Store) Put(key int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.version[key]++
	close(s.signal(key))
	delete(s.changed, pick(0, key))
}

func (s *Store) Watch(ctx context.Context, key, after int) int {
	for {
		s.mu.Lock()
		version, changed := s.version[key], s.signal(key)
		s.mu.Unlock()
		if version > after {
			return version
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return after
		}
	}
}

func main() {
	flag.Parse()
	s := &Store{version: map[int]int{}, changed: map[int]chan struct{}{}}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	acks := make(chan int)
	for key := range 120 {
		go func() {
			for version := 0; ; {
				version = s.Watch(ctx, key, version)
				acks <- key
			}
		}()
	}
	time.Sleep(10 * time.Millisecond)
	record(withSamples, func() {
		for i := range 400 {
			s.Put(i * 7 % 120)
			<-acks
		}
	})
}
