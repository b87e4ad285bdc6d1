//go:build !js

package browsertest

import (
	"slices"
	"sync"
)

// console collects a page's messages.
type console struct {
	mu          sync.Mutex
	all, errors []string
}

func (c *console) add(text string, failed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.all = append(c.all, text)
	if failed {
		c.errors = append(c.errors, text)
	}
}

func (c *console) read() (all, errors []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.all), slices.Clone(c.errors)
}
