// Healthy: has what a careless analysis would blame, and nothing wrong. Its lock
// is held briefly, its workers end up idle, and every request waits for a timer.
package main

import (
	"sync"
	"time"
)

var (
	counter sync.Mutex
	served  int
)

func worker(jobs chan chan bool) {
	for reply := range jobs {
		spin(50 * time.Microsecond)
		reply <- true
	}
}

func main() {
	record(func() {
		jobs := make(chan chan bool)
		for i := 0; i < 12; i++ {
			go worker(jobs)
		}
		serve(3, 120, time.Millisecond, func(int) {
			reply := make(chan bool, 1)
			jobs <- reply
			<-reply
			<-time.After(time.Millisecond)
			counter.Lock()
			served++
			counter.Unlock()
		})
		time.Sleep(40 * time.Millisecond)
	})
}
