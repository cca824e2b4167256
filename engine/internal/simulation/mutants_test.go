package simulation

// mutant breaks one rule by changing one piece of the product's source.
type mutant struct {
	name   string
	file   string // From the engine's directory.
	from   string
	to     string // In it, ON is true while this rule is the broken one.
	caught string // A regular expression for the start of the failure.
	seed   uint64 // From which to search, if the first seeds do not catch it, or catch it in another way.
}

var mutants = []mutant{
	{
		name: "a concurrent version overwrites", file: "replica/ancestry.go",
		from:   "case v.Vector.Covers(head.Vector):",
		to:     "case ON || v.Vector.Covers(head.Vector):",
		caught: "a hidden conflict",
	},
	{
		name: "an ancestor overwrites", file: "replica/ancestry.go",
		from: "\tswitch {\n",
		to: `switch {
			case ON && v.Hash != head.Hash:
				return step.decide(Write, s.withHead(v.with(joined)), "")
			`,
		caught: "an older save|a hidden conflict",
	},
	{
		name: "a delete beats a concurrent edit", file: "replica/ancestry.go",
		from: "\tcase v.Deleted:",
		to: `case ON && v.Deleted:
				return step.decide(Write, s.withHead(v.with(joined)), "")
			case v.Deleted:`,
		caught: "a hidden conflict|no agreement",
	},
	{
		name: "a rival is not recorded", file: "replica/ancestry.go",
		from: `return step.decide(Record, s, "conflict`,
		to: `if ON {
				return step.decide(Adopt, s, "")
			}
			return step.decide(Record, s, "conflict`,
		caught: "a version vanished",
	},
	{
		name: "a rival is forgotten", file: "replica/ancestry.go",
		from:   "s.Rivals = append(others, step.Version)",
		to:     "if !ON { s.Rivals = append(others, step.Version) }",
		caught: "no agreement|a version vanished",
	},
	{
		name: "every run counts under one id", file: "replica/ancestry.go",
		from:   "return uint16(a.epoch)",
		to:     "if ON { return 0 }; return uint16(a.epoch)",
		caught: "a hidden conflict|an older save", seed: 1249,
	},
	{
		name: "a one-way link has no conflicts", file: "replica/ancestry.go",
		from:   "case oneWay && s.carriedOnBy(v):",
		to:     "case oneWay && (ON || s.carriedOnBy(v)):",
		caught: "a hidden conflict",
	},
	{
		name: "receivers keep their own picks", file: "replica/ancestry.go",
		from:   "case from == Receive &&",
		to:     "case !ON && from == Receive &&",
		caught: "no agreement", seed: 2780,
	},
	{
		name: "a receiver's own game is replaced", file: "replica/ancestry.go",
		from:   "contested := s.Unsent.Unrelated &&",
		to:     "contested := !ON && s.Unsent.Unrelated &&",
		caught: "a hidden conflict",
	},
	{
		name: "playing on is a conflict", file: "replica/ancestry.go",
		from: "\tcase covered(v.Vector, s.Rivals):",
		to: `case ON && head.Exists() && !v.Deleted:
				return step.conflict(s)
			case covered(v.Vector, s.Rivals):`,
		caught: "a false conflict", seed: 6,
	},
	{
		name: "a new game descends from the lost one", file: "replica/local.go",
		from:   "if s.returnsWith(v) {",
		to:     "if ON || s.returnsWith(v) {",
		caught: "a hidden conflict",
	},
	{
		name: "a save descends from what it overwrote", file: "replica/local.go",
		from:   "settings.OnConflict == Newest {",
		to:     "ON || settings.OnConflict == Newest {",
		caught: "a hidden conflict|a version vanished",
	},
	{
		name: "a send replaces later play", file: "replica/directsend.go",
		from:   "case !forced &&",
		to:     "case !ON && !forced &&",
		caught: "an overtaken send",
	},
	{
		name: "the result's hash is not checked", file: "replica/receive.go",
		from:   "step.Version.Hash != e.ResultHash {",
		to:     "step.Version.Hash != e.ResultHash && !ON {",
		caught: "bytes that nobody saved",
	},
	{
		name: "a resolution descends from one side", file: "replica/local.go",
		from:   "s.Head.Vector = s.Head.Vector.Join(rival.Vector)",
		to:     "if !ON { s.Head.Vector = s.Head.Vector.Join(rival.Vector) }",
		caught: "no agreement",
	},
	{
		name: "a receiver sends", file: "replica/settings.go",
		from:   "(!from.Passive() ||",
		to:     "(ON || !from.Passive() ||",
		caught: "against the modes|no agreement",
	},
	{
		name: "a Nack counts as an Ack", file: "replica/peerslot.go",
		from:   "if answer.Type == envelope.Ack {",
		to:     "if ON || answer.Type == envelope.Ack {",
		caught: "no agreement",
	},
	{
		name: "a lost version is not sent again", file: "replica/transfers.go",
		from:   "if p.transfer == t {",
		to:     "if !ON && p.transfer == t {",
		caught: "no agreement",
	},
	{
		name: "no intent is recorded", file: "internal/saves/write.go",
		from:   "backs := t.settings.Bak",
		to:     "if ON { c.Record.Intent = nil }; backs := t.settings.Bak",
		caught: "a write was taken for the game's save|a save was lost",
	},
	{
		name: "a displaced save is dropped", file: "internal/saves/write.go",
		from:   "var displaced replica.Step",
		to:     "if ON { result.Displaced = nil }; var displaced replica.Step",
		caught: "a save was lost",
	},
	{
		name: "a displaced save is dropped after a crash", file: "internal/saves/intent.go",
		from:   "result := slot.Result{Displaced: unseen}",
		to:     "if ON { unseen = nil }; result := slot.Result{Displaced: unseen}",
		caught: "a save was lost",
	},
	{
		name: "a displaced save is dropped once the game saves again", file: "internal/saves/intent.go",
		from:   "return t.dropIntent(temp, unseen)",
		to:     "if ON { unseen = nil }; return t.dropIntent(temp, unseen)",
		caught: "a save was lost", seed: 1117,
	},
	{
		name: "an intent counts as done without its swap", file: "internal/saves/intent.go",
		from:   "if onDisk != intent.Version.Hash {",
		to:     "if !ON && onDisk != intent.Version.Hash {",
		caught: "bytes that nobody saved|a record is out of date",
	},
	{
		name: "a step is offered though its commit failed", file: "internal/saves/record.go",
		from:   "if err := t.commit(c); err != nil {",
		to:     "if err := t.commit(c); err != nil && !ON {",
		caught: "an offer that is not durable",
	},
	{
		name: "a record is shown though its commit failed", file: "internal/saves/commit.go",
		from:   "if err := s.History.Commit(stored...); err != nil {",
		to:     "if err := s.History.Commit(stored...); err != nil && !ON {",
		caught: "an offer that is not durable",
	},
	{
		name: "a peer's version is applied without a refresh", file: "internal/saves/saves.go",
		from: "refresher{t}.refresh()",
		to: `if _, peer := in.(fromPeer); !ON || !peer {
				refresher{t}.refresh()
			} else if file, err := t.folder.Read(t.path, t.settings.MaxFileSize.Bytes); err == nil {
				t.file = &file
			}`,
		caught: "a hidden conflict|a save was lost",
	},
	{
		name: "a file that may be unfinished is replaced", file: "internal/saves/write.go",
		from:   "case t.view().Wait != nil, t.inUse,",
		to:     "case !ON && t.view().Wait != nil, t.inUse,",
		caught: "a save was lost|a hidden conflict",
	},
	{
		name: "a damaged file counts as a save", file: "internal/saves/refresh.go",
		from:   "s.version.Damage, s.shrunk = decision.Damage, decision.Shrunk",
		to:     "if !ON { s.version.Damage, s.shrunk = decision.Damage, decision.Shrunk }",
		caught: "a wrong verdict",
	},
	{
		name: "a replaced folder deletes the peers' saves", file: "internal/saves/record.go",
		from:   "t.settings.SyncDeletes && t.record().Generation == t.generation &&",
		to:     "t.settings.SyncDeletes && (ON || t.record().Generation == t.generation) &&",
		caught: "a hidden conflict",
	},
}
