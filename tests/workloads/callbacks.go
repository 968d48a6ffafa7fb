// Callbacks traces calls into Go from threads that C started, and blocking calls into C.
// Needs cgo. Builds with Go 1.19 and later.
//
//	go run callbacks.go -o callbacks.trace
package main

/*
#include <pthread.h>
#include <unistd.h>

extern void callback(void);

static inline void *call_thrice(void *unused) {
	for (int i = 0; i < 3; i++) {
		callback();
		usleep(500);
	}
	return NULL;
}

static inline void call_from_threads(void) {
	pthread_t threads[3];
	for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, call_thrice, NULL);
	for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
}
*/
import "C"

import (
	"context"
	"flag"
	"log"
	"os"
	"runtime/trace"
	"time"
)

//export callback
func callback() {
	trace.WithRegion(context.Background(), "callback", func() {
		time.Sleep(200 * time.Microsecond)
	})
}

func main() {
	out := flag.String("o", "callbacks.trace", "output file")
	flag.Parse()
	file, err := os.Create(*out)
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	if err := trace.Start(file); err != nil {
		log.Fatal(err)
	}
	defer trace.Stop()

	for round := 0; round < 2; round++ {
		ctx, task := trace.NewTask(context.Background(), "round")
		trace.Log(ctx, "threads", "3")
		C.call_from_threads()
		task.End()
	}
}
