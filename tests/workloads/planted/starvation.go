// Starvation: for a while, batch jobs keep every processor busy.
package main

import (
	"runtime"
	"time"
)

func crunch() {
	time.Sleep(60 * time.Millisecond)
	spin(200 * time.Millisecond)
}

func main() {
	runtime.GOMAXPROCS(1)
	record(func() {
		for job := 0; job < 4; job++ {
			go crunch()
		}
		serve(4, 160, 2*time.Millisecond, func(int) {
			spin(50 * time.Microsecond)
			runtime.Gosched()
			spin(50 * time.Microsecond)
		})
	})
}
