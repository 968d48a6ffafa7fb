// Waits blocks a goroutine in each way that stacks can tell apart: once before
// the trace starts, and once after. It also writes logs of several types.
//
//	go run -trimpath waits.go -o waits.trace
package main

import (
	"context"
	"crypto/tls"
	"database/sql"
	"database/sql/driver"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"runtime/trace"
	"sync"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// A database whose connections do nothing.
type database struct{}

func (database) Open(string) (driver.Conn, error)    { return database{}, nil }
func (database) Prepare(string) (driver.Stmt, error) { return nil, errors.New("no statements") }
func (database) Begin() (driver.Tx, error)           { return nil, errors.New("no transactions") }
func (database) Close() error                        { return nil }

var (
	once    sync.Once
	mutex   sync.Mutex
	shared  sync.RWMutex
	group   sync.WaitGroup
	pool    *sql.DB
	silent  net.Listener // Nobody accepts from it.
	keep    = make(chan net.Conn, 16)
	garbage [8][]byte
)

func connect() net.Conn {
	conn := must(net.Dial("tcp", silent.Addr().String()))
	keep <- conn
	return conn
}

func onOnce()      { once.Do(func() {}) }
func insideOnce()  { new(sync.Once).Do(onMutex) }
func onMutex()     { mutex.Lock() }
func onReadLock()  { shared.RLock() }
func onWriteLock() { shared.Lock() }
func onWaitGroup() { group.Wait() }
func onSleep()     { time.Sleep(time.Hour) }
func onReceive()   { <-make(chan int) }
func onSend()      { make(chan int) <- 1 }
func onPool()      { pool.Conn(context.Background()) }
func onAccept()    { must(net.Listen("tcp", "127.0.0.1:0")).Accept() }
func onRead()      { connect().Read(make([]byte, 1)) }
func onWrite()     { connect().Write(make([]byte, 16<<20)) }
func onHandshake() { tls.Client(connect(), &tls.Config{ServerName: "localhost"}).Handshake() }
func onSyscall()   { os.Getwd() }
func holdOnce()    { once.Do(onSleep) }
func onCond() {
	cond := sync.NewCond(new(sync.Mutex))
	cond.L.Lock()
	cond.Wait()
}
func onSelect() {
	select {
	case <-make(chan int):
	case <-make(chan int):
	}
}

func startWaiting() {
	for _, wait := range []func(){
		onOnce, insideOnce, onMutex, onReadLock, onWriteLock, onWaitGroup, onCond, onSleep, onReceive, onSend,
		onSelect, onPool, onAccept, onRead, onWrite, onHandshake, onSyscall,
	} {
		go wait()
	}
	time.Sleep(200 * time.Millisecond)
}

func allocate(slot int, done *sync.WaitGroup) {
	defer done.Done()
	for i := 0; i < 40; i++ {
		garbage[slot] = make([]byte, 2<<20)
	}
}

func writeLogs() {
	for i, took := range []string{"1.5ms", "1m30s", "250", "soon"} {
		ctx, task := trace.NewTask(context.Background(), "job")
		trace.Log(ctx, "id", fmt.Sprint(100+i))
		trace.Log(ctx, "request id", fmt.Sprintf("a-%d", i))
		trace.Log(ctx, "rows", "0")
		trace.WithRegion(ctx, "outer", func() {
			trace.WithRegion(ctx, "inner", func() { trace.Log(ctx, "took", took) })
			trace.Log(ctx, "rows", fmt.Sprint(float64(i)/2))
		})
		task.End()
	}
}

func main() {
	out := flag.String("o", "waits.trace", "output file")
	flag.Parse()
	sql.Register("nothing", database{})
	pool = must(sql.Open("nothing", ""))
	pool.SetMaxOpenConns(1)
	must(pool.Conn(context.Background()))
	silent = must(net.Listen("tcp", "127.0.0.1:0"))
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	mutex.Lock()
	shared.Lock()
	group.Add(1)
	go holdOnce()
	time.Sleep(50 * time.Millisecond)
	startWaiting()

	must(0, trace.Start(must(os.Create(*out))))
	startWaiting()
	var done sync.WaitGroup
	for slot := range garbage {
		done.Add(1)
		go allocate(slot, &done)
	}
	done.Wait()
	writeLogs()
	trace.Stop()
}
