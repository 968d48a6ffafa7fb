// Journal stores events durably.
package main

import (
	"encoding/json"
	"flag"
	"os"
)

type Journal struct{ file *os.File }

func (j *Journal) Append(record []byte) {
	must(j.file.Write(record))
	if !*fixed {
		must(0, j.file.Sync())
	}
}

func replay(j *Journal, events <-chan []byte) {
	for event := range events {
		j.Append(event)
	}
	j.file.Sync()
}

func main() {
	flag.Parse()
	j := &Journal{must(os.CreateTemp("", "journal"))}
	defer os.Remove(j.file.Name())
	record(withSamples, func() {
		events := make(chan []byte, 1000)
		for i := range cap(events) {
			events <- must(json.Marshal(map[string]int{"sequence": i}))
		}
		close(events)
		replay(j, events)
	})
}
