// Spins in one loop, two calls deep, for as many rounds as its argument says.
package main

import (
	"os"
	"strconv"
)

func scramble(value uint64) uint64 {
	return value*6364136223846793005 ^ value>>29 /* in main.scramble */
}

func step(values []uint64, index int) uint64 {
	return scramble(values[index&1023]) + 1 /* in main.step */
}

//go:noinline
func spin(values []uint64, count int) {
	for i := 0; i < count; i++ {
		values[i&1023] = step(values, i+7) /* in main.spin */
	}
}

//go:noinline
func run(rounds int) {
	values := make([]uint64, 1024)
	for range make([]struct{}, rounds) {
		spin(values, 1000000)
	}
}

func main() {
	rounds, _ := strconv.Atoi(os.Args[1])
	run(rounds)
}
