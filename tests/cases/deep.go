// Time is in main.bottom, below main.main and 61 frames of main.down that take 2 KiB each.
package main

//go:noinline
func bottom() (sum int) {
	for i := 0; i < 20000000; i++ {
		sum = (sum*31 + i) % 1000003
	}
	return sum
}

//go:noinline
func down(depth int) int {
	var room [256]int
	room[depth] = depth
	if depth == 0 {
		return bottom()
	}
	return down(depth-1) + room[depth/2]
}

func main() { println(down(60)) }
