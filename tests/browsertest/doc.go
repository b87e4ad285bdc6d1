// Package browsertest runs tests in a real Chromium or Firefox, and builds and
// serves the js/wasm programs that they load. It knows nothing of Aether.
//
// A browser is found through AETHER_CHROMIUM or AETHER_FIREFOX, or on PATH.
// Without it a test skips, or fails when CI=true. Tests that import this
// package need the build constraint !js.
package browsertest
