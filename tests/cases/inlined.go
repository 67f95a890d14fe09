// All time is in main.main;main.outer;main.middle;main.inner. The last two are inlined.
package main

func inner(sum, i int) int {
	return (sum*31 + i) % 1000003
}

func middle(sum, i int) int {
	return inner(sum, i)
}

//go:noinline
func outer(n int) (sum int) {
	for i := 0; i < n; i++ {
		sum = middle(sum, i)
	}
	return sum
}

func main() {
	println(outer(60000000))
}
