// Each of 40 goroutines calls work() 5 times. Their stacks grow and move, and they change threads.
package main

import (
	"fmt"
	"sync"
	"time"
)

//go:noinline
func descend(depth int) int {
	var room [256]int

	room[depth] = depth
	if depth == 0 {
		time.Sleep(2 * time.Millisecond)
		return 0
	}
	return descend(depth-1) + room[depth]
}

//go:noinline
func work(depth int) int {
	return descend(depth) + 1
}

func main() {
	var group sync.WaitGroup

	for i := 0; i < 40; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			for j := 0; j < 5; j++ {
				work(20)
			}
		}()
	}
	group.Wait()
	fmt.Println("done")
}
