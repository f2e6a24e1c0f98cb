// Command empty is the least that a Go program costs to run.
package main

func main() {}
