// Package jscall turns a browser's promises and exceptions into Go's blocking
// calls and errors. It is empty outside js/wasm, and knows no API by name.
package jscall
