// The hot call is to a function too large to inline, unless a profile says that it is hot.
package main

var sink uint64

func mix(x uint64) uint64 {
	x = x*6364136223846793005 + x>>3 + 1
	x = x*6364136223846793005 + x>>4 + 1
	x = x*6364136223846793005 + x>>5 + 1
	x = x*6364136223846793005 + x>>6 + 1
	x = x*6364136223846793005 + x>>7 + 1
	x = x*6364136223846793005 + x>>8 + 1
	x = x*6364136223846793005 + x>>9 + 1
	x = x*6364136223846793005 + x>>10 + 1
	x = x*6364136223846793005 + x>>11 + 1
	x = x*6364136223846793005 + x>>12 + 1
	x = x*6364136223846793005 + x>>13 + 1
	x = x*6364136223846793005 + x>>14 + 1
	return x
}

func main() {
	for i := 0; i < 10_000_000; i++ {
		sink = mix(sink)
	}
}
