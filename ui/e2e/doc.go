// Package e2e tests savescope from the outside, as a process: its commands, its screen on a terminal and over SSH, the
// data of old releases, the docs, and the long proofs that .ci/proof runs. It has only tests, so nothing may import it.
//
// The test binary is also the program. TestMain puts it on PATH as savescope, and under that name it runs the same
// code as main.go. Start at world_test.go, or add a script to testdata/script.
package e2e
