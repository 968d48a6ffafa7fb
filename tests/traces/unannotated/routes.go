// Routes answers reachability queries over a road graph.
package main

import (
	"flag"
	"math/rand"
	"runtime"
	"sync"
)

type Node struct {
	id   int
	next []*Node
}

type Graph struct{ nodes []*Node }

func newMarks() []*Node { return make([]*Node, 1<<17) }

func (g *Graph) reachable(from int, marks []*Node) (n int) {
	if marks == nil {
		marks = newMarks()
	}
	for node := g.nodes[from]; n < 200; n++ {
		marks[node.id] = node
		node = node.next[n%2]
	}
	return n
}

func main() {
	flag.Parse()
	g := &Graph{}
	for i := range 100000 {
		g.nodes = append(g.nodes, &Node{id: i})
	}
	for _, node := range g.nodes {
		node.next = []*Node{g.nodes[rand.Intn(len(g.nodes))], g.nodes[rand.Intn(len(g.nodes))]}
	}
	runtime.GC()
	record(withSamples, func() {
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() {
				marks := pick(nil, newMarks())
				for query := range 250 {
					g.reachable(query, marks)
				}
			})
		}
		wg.Wait()
	})
}
