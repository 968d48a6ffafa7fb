// Dedupe removes repeated addresses from mailing lists.
package main

import (
	"flag"
	"fmt"
	"strings"
)

func alreadySeen(list []string, address string) bool {
	for _, other := range list {
		if strings.EqualFold(other, address) {
			return true
		}
	}
	return false
}

func uniqueEmails(all []string) (unique []string) {
	index := map[string]bool{}
	for _, address := range all {
		if *fixed && !index[address] || !*fixed && !alreadySeen(unique, address) {
			index[address] = true
			unique = append(unique, address)
		}
	}
	return unique
}

func readList(n int) (list []string) {
	for i := range 2600 {
		list = append(list, fmt.Sprintf("customer-%d-%d@example.com", n, i))
	}
	return list
}

func main() {
	flag.Parse()
	record(withSamples, func() {
		lists, counts := make(chan []string), make(chan int)
		for range 2 {
			go func() {
				for list := range lists {
					counts <- len(uniqueEmails(list))
				}
			}()
		}
		go func() {
			for n := range 20 {
				lists <- readList(n)
			}
			close(lists)
		}()
		for range 20 {
			<-counts
		}
	})
}
