package config

import (
	"cmp"

	"savescope/engine/slot"
)

const pinExample = `[{slot = "slot1.sav", field = "player.hp"}]`

// Pin is a field whose value the screen shows.
type Pin struct {
	Slot  string `toml:"slot" json:"slot"`
	Field string `toml:"field" json:"field"`
}

// IsOn reports whether the Pin is on a slot, however that is spelled.
func (p Pin) IsOn(name string) bool { return slot.Fold(p.Slot) == slot.Fold(name) }

func checkPin(p Pin) error { return cmp.Or(checkField(p.Field), slot.CheckName(p.Slot)) }
