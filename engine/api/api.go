// Package api holds the requests that a node takes and the reports that it gives, as plain data. Their JSON is what
// scripts and the control socket rely on. The package does no I/O.
package api
