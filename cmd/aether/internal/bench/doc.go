// Package bench plays a scene through the plugin's public API, with one full
// client and any number of light ones, and measures the server.
package bench
