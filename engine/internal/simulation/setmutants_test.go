package simulation

// setMutants are the broken rules that the runs with a set must catch.
var setMutants = []mutant{
	{
		name: "a failed write to a set is not undone", file: "internal/saves/swap.go",
		from:   "if !f.result.Swapped {",
		to:     "if ON || !f.result.Swapped {",
		caught: "a mix",
	},
	{
		name: "a set is not rolled forward after a crash", file: "internal/saves/swapresume.go",
		from:   "if played ||",
		to:     "if ON || played ||",
		caught: "a mix",
	},
	{
		name: "a set's swaps are not made durable", file: "internal/saves/swap.go",
		from:   "f.replaces && !synced[dir] {",
		to:     "!ON && f.replaces && !synced[dir] {",
		caught: "a mix",
	},
	{
		name: "a set's write goes on over the game's save", file: "internal/saves/swap.go",
		from:   "case f.result.Displaced != nil:",
		to:     "case !ON && f.result.Displaced != nil:",
		caught: "a mix|a save was lost", seed: 288,
	},
	{
		name: "a set is recorded before it is quiet", file: "internal/sets/pace.go",
		from:   "case late >= 0 && p.database:",
		to:     "case ON || late >= 0 && p.database:",
		caught: "a mix",
	},
	{
		name: "a damaged file does not hold its set", file: "internal/saves/setcommit.go",
		from:   "held := r.isHeld(span)",
		to:     "held := !ON && r.isHeld(span)",
		caught: "a mix",
	},
	{
		name: "a concurrent save replaces a set", file: "replica/setplace.go",
		from:   "case !c.oursChanged:",
		to:     "case ON || !c.oursChanged:",
		caught: "a hidden conflict",
	},
	{
		name: "a set's resolution descends from one side", file: "replica/setsettle.go",
		from:   "s.Head.Vector = s.Head.Vector.Join(other.Vector)",
		to:     "if !ON { s.Head.Vector = s.Head.Vector.Join(other.Vector) }",
		caught: "no agreement|a version vanished",
	},
}
