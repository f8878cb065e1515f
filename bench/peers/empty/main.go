// Empty is the floor under any Go program: it prints a line, and waits for the end of its input.
package main

import "os"

func main() {
	_, _ = os.Stdout.WriteString("\n")
	_, _ = os.Stdin.Read(make([]byte, 1))
}
