package replica

import (
	"reflect"
	"testing"
)

func TestEqualSeesEveryFieldOfAState(t *testing.T) {
	var state State
	var change func(name string, field reflect.Value)
	change = func(name string, field reflect.Value) {
		switch field.Kind() {
		case reflect.Struct:
			for i := range field.NumField() {
				change(name+"."+field.Type().Field(i).Name, field.Field(i))
			}
			return
		case reflect.Array:
			change(name, field.Index(0))
			return
		case reflect.Slice:
			field.Set(reflect.MakeSlice(field.Type(), 1, 1))
		case reflect.Bool:
			field.SetBool(true)
		case reflect.String:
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
