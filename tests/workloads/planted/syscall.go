// Syscall: requests go through one journal writer, which now and then stalls in the kernel.
package main

import (
	"syscall"
	"time"
)

func flush() {
	stall := syscall.NsecToTimespec(int64(25 * time.Millisecond))
	for syscall.Nanosleep(&stall, &stall) == syscall.EINTR {
	}
}

func journal(entries chan chan bool) {
	written := 0
	for reply := range entries {
		if written++; written%50 == 25 {
			flush()
		}
		reply <- true
	}
}

func main() {
	record(func() {
		entries := make(chan chan bool, 8)
		go journal(entries)
		serve(3, 150, time.Millisecond, func(int) {
			spin(100 * time.Microsecond)
			reply := make(chan bool, 1)
			entries <- reply
			<-reply
		})
	})
}
