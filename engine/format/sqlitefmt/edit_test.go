package sqlitefmt_test

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

func openDatabase(data []byte) *format.Document { return new(format.Open(data, layer.Options{})) }

func edited(t *testing.T, data []byte, op format.Op, path, value string) ([]byte, error) {
	t.Helper()
	doc := openDatabase(data)
	field, err := tree.ParseField(path)
	testkit.Must(t, err)
	request, err := format.NewRequest(doc.Tree, op, field)
	testkit.Must(t, err)
	request.Value = value
	result, err := doc.Edit(request)
	return result.Data, err
}

// sees checks what the real sqlite3 finds in a database, which must be sound.
func sees(t *testing.T, data []byte, query, want string) {
	t.Helper()
	got := testkit.Query(t, data, "pragma integrity_check; pragma foreign_key_check; "+query)
	if strings.TrimSpace(got) != "ok\n"+want {
		t.Errorf("%s gives %q, want %q", query, got, want)
	}
}

const world = `pragma user_version=4;
	create table p(id integer primary key, name text unique on conflict replace, hp int not null check(hp >= 0),
		speed real, face blob, note, born datetime);
	create index by_hp on p(hp); create index by_name on p(lower(name)) where hp > 0;
	insert into p values (1, 'Ada', 10, 2.0, x'00ff', null, '2020-01-02'),
		(2, 'Bo', 20, 0.5, x'', cast(x'ff' as text), 7);
	create table bag(owner references p on delete cascade, item, count default 1,
		primary key(owner, item)) without rowid;
	insert into bag values (1, 'axe', 1), (1, 'bow', 2);
	create table log(line); insert into log values ('a'), ('a');
	create trigger spy after update on p begin insert into log values ('ran'); end;
	create trigger veto before delete on log begin select raise(fail, 'ran'); end;
	create table "a ""b"".c; drop"("select ?" primary key, v); insert into "a ""b"".c; drop" values (x'9f', 1);
	create table twins(id primary key, v); insert into twins values (null, 1), (null, 2);
	create virtual table words using fts5(w); insert into words values ('hello')`

func TestSQLiteSeesEachEdit(t *testing.T) {
	db := testkit.Database(t, world)
	long := strings.Repeat("long ", 500_000)
	for _, c := range []struct {
		op                       format.Op
		path, value, query, want string
	}{
		{format.Set, "p[id=1].hp", "99", "select id from p indexed by by_hp where hp=99", "1"},
		{format.Set, "p[id=2].hp", "99", "select count(*) from log where line='ran'", "0"},
		{format.Set, "p[id=1].name", "É'); drop table p;--", "select name from p where id=1", "É'); drop table p;--"},
		{format.Set, "p[id=1].name", "", "select quote(name) from p where id=1", "''"},
		{format.Set, "p[id=1].name", long, "select length(name) from p where id=1", "2500000"},
		{format.Set, "p[id=1].speed", "3", "select quote(speed) from p where id=1", "3.0"},
		{format.Set, "p[id=1].face", "010203", "select quote(face) from p where id=1", "X'010203'"},
		{format.Set, "p[id=1].face", "", "select quote(face) from p where id=1", "X''"},
		{format.Set, "p[id=1].note", "1.5", "select quote(note) from p where id=1", "1.5"},
		{format.Set, "p[id=2].note", "fe", "select typeof(note), hex(note) from p where id=2", "text|FE"},
		{format.Set, "p[id=2].id", "0", "select name from p where id=0", "Bo"},
		{format.Set, `bag[$key="1,bow"].count`, "7", "select count from bag where item='bow'", "7"},
		{format.Set, `bag[$key="1,axe"].item`, "club", "select group_concat(item) from bag", "bow,club"},
		{format.Set, "log[rowid=2].line", "b", "select group_concat(line) from log", "a,b"},
		{format.Set, `"a \"b\".c; drop"[0].v`, "2", `select v from "a ""b"".c; drop"`, "2"},
		{format.Set, "$user_version", "-5", "pragma user_version", "-5"},
		{format.Remove, "$user_version", "", "pragma user_version", "0"},
		{format.Remove, "log[rowid=1]", "", "select rowid from log", "2"},
		{format.Remove, `bag[$key="1,axe"]`, "", "select item from bag", "bow"},
		{format.Add, "bag", `{"owner": 1, "item": "awl"}`, "select count from bag where item='awl'", "1"},
		{format.Add, "p", `{"hp": 5, "face": "0a"}`, "select id, quote(face) from p where hp=5", "3|X'0A'"},
		{format.Add, "log", `{}`, "select count(*) from log", "3"},
	} {
		t.Run(c.path, func(t *testing.T) {
			got, err := edited(t, db, c.op, c.path, c.value)
			testkit.Must(t, err)
			sees(t, got, c.query, c.want)
		})
	}
}

func TestAnEditThatADatabaseCannotTakeIsRefused(t *testing.T) {
	db := testkit.Database(t, world)
	for _, c := range []struct {
		op                format.Op
		path, value, want string
	}{
		{format.Set, "p[id=1].hp", "1.5", "whole number from -9223372036854775808"},
		{format.Set, "p[id=1].hp", "-1", "rule hp >= 0"},
		{format.Set, "p[id=1].name", "Bo", "another row has the same p.name"},
		{format.Set, "p[id=1].speed", "NaN", "cannot store NaN"},
		{format.Set, "p[id=1].face", "no bytes!", "hex or Base64"},
		{format.Set, "p[id=1].born", "2020", "store that text as a number"},
		{format.Set, `bag[0].$key`, "1,x", "only names the row"},
		{format.Set, `bag[0].owner`, "9", "a row of bag would refer to a row of p"},
		{format.Set, "twins[0].v", "3", "no key that tells it"},
		{format.Set, "words_content[0].c0", "bye", "virtual table words"},
		{format.Remove, "p[id=1]", "", "a row of bag would refer to a row of p"},
		{format.Remove, "p[id=1].note", "", "same columns"},
		{format.Remove, "log", "", "tables are the game's"},
		{format.Add, "p", `{"name": "Cy"}`, "needs a value for p.hp"},
		{format.Add, "p", `{"mana": 1}`, `no column "mana"`},
		{format.Add, "p", `7`, "a row is an object"},
	} {
		if _, err := edited(t, db, c.op, c.path, c.value); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s = %s: got %v, want %q", c.path, c.value, err, c.want)
		}
	}
}

func TestAnEditRunsNothingCostlyAndGuessesNoCollation(t *testing.T) {
	const table = "create table t(id integer primary key, k, v); create index i on t(k); " +
		"insert into t values (1, 'a', 1)"
	db := testkit.Database(t, table+rewritten("i", "create index i on t(k collate LOCALIZED)"))
	if _, err := edited(t, db, format.Set, "t[0].k", "b"); err == nil || !strings.Contains(err.Error(), "LOCALIZED") {
		t.Errorf("an indexed column: got %v", err)
	}
	if _, err := edited(t, db, format.Set, "t[0].v", "2"); err != nil {
		t.Errorf("another column: %v", err)
	}
	for _, check := range []string{"v + " + endless, "v" + strings.Repeat(" + length(v)", 100)} {
		db = testkit.Database(t, table+rewritten("t", "create table t(id integer primary key, k, v check("+check+"))"))
		_, err := edited(t, db, format.Set, "t[0].v", "2")
		if err == nil || !strings.Contains(err.Error(), "too much") {
			t.Errorf("a costly rule: got %v", err)
		}
	}
}

func TestAnEditKeepsTheHeaderAndCountsOneChange(t *testing.T) {
	const changesAt, validForAt, headerSize = 24, 92, 100
	for _, pragmas := range []string{"journal_mode=wal", "encoding='utf-16be'", "auto_vacuum=full", "page_size=512"} {
		db := testkit.Database(t, "pragma "+pragmas+"; create table t(v); insert into t values ('a')")
		got, err := edited(t, db, format.Set, "t[0].v", "é😀")
		testkit.Must(t, err)
		sees(t, got, "select v from t", "é😀")
		want := bytes.Clone(db[:headerSize])
		for _, at := range []int{changesAt, validForAt} {
			binary.BigEndian.PutUint32(want[at:], binary.BigEndian.Uint32(db[changesAt:])+1)
		}
		if !bytes.Equal(got[:headerSize], want) {
			t.Errorf("%s: the header is\n%x, want\n%x", pragmas, got[:headerSize], want)
		}
		if same, err := edited(t, db, format.Set, "t[0].v", "a"); err != nil || !bytes.Equal(same, db) {
			t.Errorf("%s: the same value changes the file (%v)", pragmas, err)
		}
	}
}

func TestDatabasesMergeByRowAndColumn(t *testing.T) {
	played := func(sql string) *format.Document {
		return openDatabase(testkit.Database(t, world+"; drop trigger spy; "+sql))
	}
	const ours = "update p set hp=11 where id=1; insert into p(id, hp) values (7, 70)"
	const theirs = `update p set speed=9, note=2.0 where id=1; delete from p where id=2;
		insert into p(id, name, hp, note) values (5, 'Bo', 50, 5.0);
		update bag set count=3, item='cap' where item='bow';
		update log set line=x'00' where rowid=2; pragma user_version=5`
	const all = "select id, name, hp, speed, quote(note) from p; select * from bag; select quote(line) from log; " +
		"pragma user_version"
	for _, ours := range []string{ours, "select 1"} {
		merged, err := format.Merge(played("select 1"), played(ours), played(theirs))
		testkit.Must(t, err)
		sees(t, merged, all, strings.TrimSpace(testkit.Query(t, played(ours+"; "+theirs).Payload, all)))
	}

	_, err := format.Merge(played("select 1"), played(ours), played("update p set hp=12 where id=1"))
	if err == nil || !strings.Contains(err.Error(), "both sides changed p[id=1].hp") {
		t.Errorf("a clash gives %v", err)
	}
	merged, err := format.Merge(played("select 1"), played(ours), played("create table more(v)"))
	testkit.Must(t, err)
	sees(t, merged, "select hp, (select count(*) from more) from p where id=7", "70|0")
	_, err = format.Merge(played("select 1"), played("create table mine(v)"), played("create table more(v)"))
	if err == nil || !strings.Contains(err.Error(), "tables are the game's") {
		t.Errorf("a new table on each side gives %v", err)
	}
}
