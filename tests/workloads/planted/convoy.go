// Convoy: now and then a request sleeps while it holds the lock that all need.
package main

import (
	"sync"
	"time"
)

var ledger sync.Mutex

func audit() {
	time.Sleep(15 * time.Millisecond)
}

func post(number int) {
	ledger.Lock()
	defer ledger.Unlock()
	if number%60 == 30 {
		audit()
	}
}

func main() {
	record(func() {
		serve(6, 180, 2*time.Millisecond, func(number int) {
			spin(100 * time.Microsecond)
			post(number)
		})
	})
}
