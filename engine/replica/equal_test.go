package replica

import (
	"reflect"
	"testing"
)

func TestEqualSeesEveryFieldOfAState(t *testing.T) {
	var state State
	var change func(name string, field reflect.Value)
	change = func(name string, field reflect.Value) {
		switch kind := field.Kind(); {
		case kind == reflect.Struct:
			for i := range field.NumField() {
				change(name+"."+field.Type().Field(i).Name, field.Field(i))
			}
			return
		case kind == reflect.Array:
			change(name, field.Index(0))
			return
		case kind == reflect.Slice:
			field.Set(reflect.MakeSlice(field.Type(), 1, 1))
		case kind == reflect.Bool:
			field.SetBool(true)
		case kind == reflect.String:
			field.SetString("x")
		default:
			field.Set(reflect.ValueOf(1).Convert(field.Type()))
		}
		if copied := state; state.Equal(State{}) || !state.Equal(copied) {
			t.Errorf("Equal does not compare %s", name)
		}
		field.SetZero()
	}
	change("State", reflect.ValueOf(&state).Elem())
}
