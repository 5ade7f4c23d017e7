// Package harness finds, builds and runs the programs that the interop tests
// talk to. Whatever is missing fails the test and says how to install it.
package harness
