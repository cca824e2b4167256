package testkit

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"
)

// Adventure is a small game in which much comes back: the player returns to a few places, saves at fixed spots,
// heals to the full, and picks up and uses the same items. Only time always moves on.
type Adventure struct {
	Seconds int        `json:"seconds"`
	Day     int        `json:"day"`
	XP      int        `json:"xp"`
	Gold    int        `json:"gold"`
	HP      int        `json:"hp"`
	Scene   string     `json:"scene"`
	Spot    [2]float64 `json:"spot"`
	Torch   bool       `json:"torch"`
	Items   []string   `json:"items"`
	Enemies []int      `json:"enemies"`
	Quests  []int      `json:"quests"`
}

// PlayOn loads an Adventure, or starts one from nil, plays it for some steps and returns the next save.
func PlayOn(t testing.TB, save []byte, steps int, dice *rand.Rand) []byte {
	t.Helper()
	a := Adventure{HP: 100, Scene: "farm", Items: []string{}, Enemies: []int{}, Quests: []int{}}
	if save != nil {
		Must(t, json.Unmarshal(save, &a))
	}
	for range steps {
		a.step(dice)
	}
	next, err := json.Marshal(a)
	Must(t, err)
	return next
}

func (a *Adventure) step(dice *rand.Rand) {
	a.Seconds += 1 + dice.IntN(600)
	switch dice.IntN(6) {
	case 0, 1:
		place := dice.IntN(3)
		a.Scene = []string{"farm", "town", "mine"}[place]
		a.Spot = [2]float64{12.5 * float64(place), 40.25 * float64(place)}
		a.Enemies, a.Torch = []int{11, 12, 13, 14, 15, 16}[:place*place*3/2], place == 2
	case 2:
		a.HP, a.XP, a.Gold = max(1, a.HP-dice.IntN(60)), a.XP+1+dice.IntN(50), a.Gold+dice.IntN(500)
	case 3:
		a.HP, a.Day, a.Gold = 100, a.Day+1, a.Gold*dice.IntN(2)
	case 4:
		item := []string{"potion", "key", "rope"}[dice.IntN(3)]
		if at := slices.Index(a.Items, item); at >= 0 {
			a.Items = slices.Delete(a.Items, at, at+1)
		} else {
			a.Items = append(a.Items, item)
		}
	case 5:
		a.Quests = append(a.Quests, len(a.Quests))
	}
}
