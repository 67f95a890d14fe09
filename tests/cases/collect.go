// Time is in main.main;main.collect, much of it in the runtime on the thread's own stack.
package main

var kept [][]byte

//go:noinline
func collect() {
	for i := 0; i < 2000; i++ {
		kept = append(kept, make([]byte, 40000))
	}
}

func main() { collect() }
