package control

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"savescope/engine/api"
)

// nodeFunc is a Node that answers every call with one function.
type nodeFunc func(context.Context, *Call) error

func (f nodeFunc) Do(ctx context.Context, call *Call) error { return f(ctx, call) }
func (nodeFunc) Close() error                               { return nil }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve puts a node on a socket, and returns a client of it.
func serve(t testing.TB, node Node) *Client {
	state := t.TempDir()
	server, err := Serve(node, state)
	check(t, err)
	client := NewClient(state)
	t.Cleanup(func() { check(t, errors.Join(client.Close(), server.Close())) })
	return client
}

// sample is what to put in each kind of field.
type sample struct {
	text   string
	number float64
	time   time.Time
	length int // of each slice
}

var samples = map[string]sample{
	"ordinary": {"é \"<&>\x00\x7f+%", 0.1, time.Date(2026, 5, 4, 3, 2, 1, 987654321, time.FixedZone("", 3600)), 2},
	"awkward":  {"caf\xe9", math.NaN(), time.Date(12000, 1, 1, 0, 0, 0, 1, time.UTC), 1},
	"infinite": {"\xed\xa0\x80", math.Inf(-1), time.Date(1800, 1, 1, 0, 0, 0, 0, time.FixedZone("", 561)), 1},
}

// keywords are the string types whose values are constants of the engine's, and so are always UTF-8.
var keywords = []reflect.Type{
	reflect.TypeFor[api.State](), reflect.TypeFor[api.UploadState](),
	reflect.TypeFor[api.FileOp](), reflect.TypeFor[api.ChangedBy](),
}

// filler gives every field under a value a content of its own.
type filler struct {
	sample
	t     *testing.T
	count int
}

func (f *filler) fill(v reflect.Value) {
	f.count++
	switch {
	case !v.CanSet():
		f.t.Fatalf("a field of type %s is not exported, so JSON would lose it", v.Type())
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(f.time.Add(time.Duration(f.count))))
	case slices.Contains(keywords, v.Type()):
		v.SetString(fmt.Sprint(f.count))
	case v.Kind() == reflect.String:
		v.SetString(fmt.Sprint(f.text, f.count))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(int64(f.count))
	case v.CanUint():
		v.SetUint(math.MaxUint64 - uint64(f.count))
	case v.CanFloat():
		v.SetFloat(f.number)
	default:
		f.fillParts(v)
	}
}

func (f *filler) fillParts(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		f.fill(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			f.fill(v.Field(i))
		}
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), f.length, f.length))
		}
		for i := range v.Len() {
			f.fill(v.Index(i))
		}
	default:
		f.t.Fatalf("the test cannot fill a %s", v.Type())
	}
}

// describe lists every field under a value. Unlike reflect.DeepEqual, it lets NaN equal NaN.
func describe(path string, v reflect.Value) (lines []string) {
	if t, ok := v.Interface().(time.Time); ok {
		return []string{fmt.Sprint(path, " = ", t.UTC())}
	}
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			return describe(path, v.Elem())
		}
	case reflect.Struct:
		for i := range v.NumField() {
			lines = append(lines, describe(path+"."+v.Type().Field(i).Name, v.Field(i))...)
		}
		return lines
	case reflect.Slice:
		lines = []string{fmt.Sprint(path, " is nil: ", v.IsNil())}
		for i := range v.Len() {
			lines = append(lines, describe(fmt.Sprintf("%s[%d]", path, i), v.Index(i))...)
		}
		return lines
	}
	return []string{fmt.Sprintf("%s = %#v", path, v.Interface())}
}

func compare(t *testing.T, what string, got, want any) {
	t.Helper()
	gotLines := describe(what, reflect.ValueOf(got))
	wantLines := describe(what, reflect.ValueOf(want))
	for _, line := range wantLines {
		if !slices.Contains(gotLines, line) {
			t.Errorf("lost %s", line)
		}
	}
	if len(gotLines) != len(wantLines) {
		t.Errorf("the %s has %d values, want %d", what, len(gotLines), len(wantLines))
	}
}

// roundTrip sends a call's request to a node that answers with the call's reply.
func roundTrip(t *testing.T, want *Call) {
	client := serve(t, nodeFunc(func(_ context.Context, call *Call) error {
		compare(t, "request", call.request, want.request)
		reflect.ValueOf(call.reply).Elem().Set(reflect.ValueOf(want.reply).Elem())
		return nil
	}))
	got := table[want.name].emptyCall()
	reflect.ValueOf(got.request).Elem().Set(reflect.ValueOf(want.request).Elem())
	check(t, client.Do(t.Context(), got))
	compare(t, "reply", got.reply, want.reply)
}

func TestEveryFieldOfEveryOperationCrossesTheSocket(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		t.Run(name+"/zero", func(t *testing.T) { roundTrip(t, table[name].emptyCall()) })
		for kind, sample := range samples {
			t.Run(name+"/"+kind, func(t *testing.T) {
				call := table[name].emptyCall()
				f := filler{sample: sample, t: t}
				f.fill(reflect.ValueOf(call.request).Elem())
				f.fill(reflect.ValueOf(call.reply).Elem())
				roundTrip(t, call)
			})
		}
	}
}

func TestAnEmptyListStaysEmpty(t *testing.T) {
	call := Flush.emptyCall()
	*call.reply.(*api.Outcome) = api.Outcome{Peers: []string{}}
	roundTrip(t, call)
}

func TestErrorsKeepTheirTextAndTheirCause(t *testing.T) {
	var failure error
	client := serve(t, nodeFunc(func(context.Context, *Call) error { return failure }))
	causes := []error{errors.New("some other failure")}
	for _, known := range errorCodes {
		causes = append(causes, known.err)
	}
	for _, cause := range causes {
		failure = fmt.Errorf("caf\xe9.sav: %w", cause)
		_, err := Damage.Call(t.Context(), client, None{})
		if err == nil || err.Error() != failure.Error() {
			t.Errorf("got %q, want %q", err, failure)
		}
		for _, known := range errorCodes {
			if errors.Is(err, known.err) != errors.Is(failure, known.err) {
				t.Errorf("%q is %s on only one side of the socket", failure, known.code)
			}
		}
	}
}

func TestReadOnlyRefusesExactlyTheOperationsThatMutate(t *testing.T) {
	allowed := []string{
		"status", "events", "history", "timeline", "query", "set-version", "content", "config", "verify", "damage",
	}
	for name, op := range table {
		reached := false
		node := ReadOnly(nodeFunc(func(context.Context, *Call) error {
			reached = true
			return nil
		}))
		err := node.Do(t.Context(), op.emptyCall())
		if want := slices.Contains(allowed, name); reached != want || errors.Is(err, ErrReadOnly) == want {
			t.Errorf("%s gives %v, and reaches the node: %v", name, err, reached)
		}
	}
}
