//go:build js

// Command hello shows its arguments to the page.
package main

import (
	"os"
	"strings"
	"syscall/js"
)

func main() { js.Global().Set("greeting", strings.Join(os.Args[1:], " ")) }
