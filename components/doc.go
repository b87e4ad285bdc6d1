// Package components holds the plain data that the plugin reads and writes on
// entities, and the vector types of its Transform. None of it holds a pointer.
package components
