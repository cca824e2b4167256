package sqlitefmt_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

// rewritten changes the schema behind SQLite's back, as a hostile file can.
func rewritten(table, sql string) string {
	return fmt.Sprintf("; pragma writable_schema=on; update sqlite_master set sql='%s' where name='%s'", sql, table)
}

// endless is an expression that takes gigabytes, or fails, wherever it is run.
const endless = "length(replace(hex(zeroblob(400000000)), 0, abs(-9223372036854775807 - 1)))"

func TestTablesAreListsOfRows(t *testing.T) {
	for _, c := range []struct{ name, sql, want string }{
		{
			"every kind of value",
			`create table t(id integer primary key autoincrement, v); pragma user_version=4;
			insert into t(v) values (null), (-9223372036854775808), (0.1), (9e999), ('é'), (x'00ff'), (x''),
				(cast(x'ff' as text)), ('a' || char(0) || 'b')`,
			`{$user_version: 4, t: [{id: 1, v: null}, {id: 2, v: -9223372036854775808}, {id: 3, v: 0.1}, ` +
				`{id: 4, v: Infinity}, {id: 5, v: "é"}, {id: 6, v: <2 B> 00 ff}, {id: 7, v: <0 B> }, ` +
				`{id: 8, v: <1 B> ff}, {id: 9, v: "a\x00b"}]}`,
		},
		{
			"a date stays as it is stored",
			"create table t(d datetime primary key, b boolean); insert into t values ('2020-01-02 03:04', 1)",
			`{t: [{d: "2020-01-02 03:04", b: 1}]}`,
		},
		{
			"no key",
			`create table a(v); create table b(RowID); create table c(rowid, _rowid_, oid); create table empty(v);
			insert into a values (5); insert into b values (5); insert into c values (5, 6, 7)`,
			"{a: [{rowid: 1, v: 5}], b: [{_rowid_: 1, RowID: 5}], c: [{rowid: 5, _rowid_: 6, oid: 7}], empty: []}",
		},
		{
			"keys that are not one plain value",
			`create table a(item, owner, primary key(owner, item)) without rowid; create table b(id primary key);
			insert into a values ('axe', 1), ('a,b', 1); insert into b values (x'9f2c'), (null)`,
			`{a: [{$key: "1,\"a,b\"", item: "a,b", owner: 1}, {$key: "1,axe", item: "axe", owner: 1}], ` +
				`b: [{$key: "9f2c", id: <2 B> 9f 2c}, {$key: "null", id: null}]}`,
		},
		{
			"odd names",
			`create table "a ""b"".c; drop"("select" primary key); create table "7"(v primary key);
			insert into "a ""b"".c; drop" values (1)`,
			`{7: [], "a \"b\".c; drop": [{select: 1}]}`,
		},
		{
			"UTF-16 in WAL mode",
			`pragma encoding='utf-16be'; pragma journal_mode=wal;
			create table é(k primary key); insert into é values('😀')`,
			`{é: [{k: "😀"}]}`,
		},
		{
			"a collation of the game's own",
			"create table t(k primary key) without rowid; insert into t values ('a'), ('b')" +
				rewritten("t", "create table t(k collate LOCALIZED primary key) without rowid"),
			`{t: [{k: "a"}, {k: "b"}]}`,
		},
		{
			"a broken constraint",
			"create table t(k primary key, v); insert into t values (1, null)" +
				rewritten("t", "create table t(k primary key, v not null check("+endless+"))"),
			"{t: [{k: 1, v: null}]}",
		},
		{
			"SQL in the file is not run",
			`create table t(k primary key, kept as (k + 1) stored); insert into t values (1);
			create view forever as with recursive n(i) as (select 1 union all select i + 1 from n) select * from n;
			create virtual table series using dbstat` +
				rewritten("t", "create table t(k primary key, kept as (k + 1) stored, g not null as ("+endless+"))"),
			"{t: [{k: 1, kept: 2}]}",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			formattest.WantTree(t, testkit.Database(t, c.sql), "sqlite", format.Whole, c.want)
		})
	}
}

func TestAVirtualTableShowsAsTheTablesThatStoreIt(t *testing.T) {
	data := testkit.Database(t, "create virtual table notes using fts5(body); insert into notes values ('hello')")
	doc := formattest.Want(t, testkit.Gzip(t, data), "sqlite", format.Whole, "")
	if got := doc.Tree.At(formattest.TrailTo(t, doc, "notes_content[id=1].c0")).Text; got != "hello" {
		t.Errorf("the text is %q", got)
	}
}

func TestDiffMatchesRowsByKey(t *testing.T) {
	const start = `create table players(id, number integer primary key, hp);
		insert into players values (1, 3, 100), (2, 4, 100);
		create table flags(flag text primary key, up); insert into flags values ('a', 0), ('b', 0), ('c', 0);
		create table bag(owner, item, count, primary key(owner, item));
		insert into bag values (1, 'axe', 1), (1, 'gem', 1);
		create table log(line); insert into log values ('x'), ('x');`
	const play = `update players set hp = 37, id = 9 where number = 3; replace into flags values ('a', 1);
		update bag set count = 2 where item = 'gem'; delete from log where rowid = 1`
	before := formattest.Open(t, testkit.Database(t, start))
	after := formattest.Open(t, testkit.Database(t, start+play))
	var got []string
	for _, c := range tree.Diff(before.Tree, after.Tree) {
		got = append(got, fmt.Sprint(c.Op, " ", c.Path))
		formattest.TrailTo(t, before, c.Path)
	}
	want := []string{
		`change bag[$key="1,gem"].count`, "change flags[flag=a].up", "remove log[rowid=1]",
		"change players[number=3].id", "change players[number=3].hp",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the changes are %q, want %q", got, want)
	}
}

func TestDamageNeedsEvidence(t *testing.T) {
	const page = 4096
	data := testkit.Database(t, testkit.World)
	changed := func(at int, content []byte) []byte {
		out := bytes.Clone(data)
		copy(out[at:], content)
		return out
	}
	encrypted := changed(100, testkit.Noise(1, len(data)-100))
	encrypted[20] = 80
	later := testkit.Database(t, "create table t(v)"+rewritten("t", "create table t(v) new"))
	leaked := testkit.Database(t, testkit.World+"; pragma writable_schema=on; delete from sqlite_master")
	enormous := testkit.Database(t, "create table t(v default '"+strings.Repeat("x", 2<<20)+"')")
	for name, c := range map[string]struct {
		data  []byte
		proof format.Proof
	}{
		"cut in the header":  {data[:60], format.Broken},
		"cut at a page":      {data[:len(data)-page], format.Broken},
		"cut in a page":      {data[:len(data)-1], format.Broken},
		"a page of zeros":    {changed(9*page, make([]byte, page)), format.Broken},
		"a page of noise":    {changed(9*page, testkit.Noise(1, page)), format.Broken},
		"room to grow":       {append(bytes.Clone(data), make([]byte, 3*page)...), format.Whole},
		"no page size":       {changed(16, []byte{0, 3}), format.Unparsed},
		"encrypted pages":    {encrypted, format.Unparsed},
		"a later SQLite's":   {later, format.Unparsed},
		"pages that leaked":  {leaked, format.Whole},
		"an enormous schema": {enormous, format.Opaque},
	} {
		t.Run(name, func(t *testing.T) { formattest.Want(t, c.data, "sqlite", c.proof, "") })
	}
}

func TestASmallFileCannotAskForMuch(t *testing.T) {
	const rows = "create table t(v); insert into t select null from generate_series(1, 30000)"
	columns := ""
	for i := range 1900 {
		columns += fmt.Sprintf(", c%d text", i)
	}
	wide := formattest.Open(t, testkit.Database(t, rows+rewritten("t", "create table t(v"+columns+")")))
	if wide.Proof != format.Opaque || !strings.Contains(wide.Cause, "more work") {
		t.Errorf("with many columns, it is %+v", wide.Verdict)
	}
	long := testkit.Database(t, rows+"; alter table t add column d default '"+strings.Repeat("x", 100_000)+"'")
	if doc := format.Open(long, layer.Options{MaxMemory: 64 << 20}); doc.Proof != format.Whole || doc.Refusal == nil {
		t.Errorf("with a long default, it is %+v", doc.Verdict)
	}
}

func TestCorpusAgreesWithTheProgram(t *testing.T) {
	for _, path := range testkit.Corpus(t, "pairs/sqlite-*/*") {
		data := testkit.Read(t, path)
		vehicles := formattest.Want(t, data, "sqlite", format.Whole, "").Tree.Child("vehicles")
		var got []string
		for _, v := range vehicles.Children {
			got = append(got, fmt.Sprintf("%s|%X", v.Child("id").Text, v.Child("data").Text))
		}
		if strings.Join(got, "\n") != testkit.Query(t, data, "select id, hex(data) from vehicles") {
			t.Errorf("%s has other rows than sqlite3 finds", path)
		}
	}
}

func FuzzSQLite(f *testing.F) {
	f.Add(testkit.Database(f, `pragma page_size=512; create table t(k text primary key, v);
		insert into t values ('a', zeroblob(600)), ('b', 1.5)`))
	f.Fuzz(func(t *testing.T, data []byte) {
		formattest.Open(t, data)
		doc, at := openDatabase(data), tree.Trail{}
		for n := doc.Tree; n != nil && len(n.Children) > 0; n = &n.Children[len(n.Children)-1] {
			at = append(at, len(n.Children)-1)
		}
		if got, err := doc.Set(at, "7"); err == nil && openDatabase(got).Proof != doc.Proof {
			t.Errorf("an edit leaves it %+v", openDatabase(got).Verdict)
		}
	})
}
