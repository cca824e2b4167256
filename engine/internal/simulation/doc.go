// Package simulation tests syncing as a whole. It has only tests, and nothing may import it.
//
// Each seed runs 2 to 6 nodes. A node is the real saves.Saves and the real replica.Manager, over a folder and a history
// in memory, with testing/synctest as the clock. The seed chooses what games and people do, which disk operations fail,
// and what becomes of each frame on the network. The checks compare what reaches the folders and the histories with
// the true ancestry of every save, which is kept without vectors.
//
// There are two scenarios. In a slotRun each slot is a save by itself. In a setRun, of 2 to 4 nodes, a save is several
// files, and the mixCheck fails any disk that rests on files of different saves.
//
// A failure names its seed. To see every step of it, in either scenario:
//
//	SAVESCOPE_SEED=123 go test -v -run '^TestSimulation$' ./engine/internal/simulation
//	SAVESCOPE_SEED=123 go test -v -run '^TestSetSimulation$' ./engine/internal/simulation
package simulation
