// Package replica holds the states that a server has confirmed to a client. It knows neither packets nor the world.
package replica
