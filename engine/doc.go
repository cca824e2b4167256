// Package engine is a node: one watched folder, with its history, its peers and its state.
//
// Start with Open, which takes a place from package config, and a Transport and a Watcher in its Options.
// A Node's methods take the requests, and give the reports, that are in package api.
// A game that only saves and loads needs package pipeline instead, and one that syncs raw bytes needs replica.
//
// The Node only opens, closes and routes calls. docs/architecture.md names the parts that do the work.
package engine
