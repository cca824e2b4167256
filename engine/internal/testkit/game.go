package testkit

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// Game is a seeded game that saves compact JSON, as Unity's JsonUtility does: mostly objects with random guids.
type Game struct {
	r        *rand.Rand
	playtime float64
	objects  []gameObject
	rest     string // the part that play leaves alone
}

type gameObject struct{ guid, state string }

func (o gameObject) String() string { return `{"guid":"` + o.guid + `",` + o.state + "}" }

// NewGame returns one whose saves are about this many bytes.
func NewGame(seed uint64, size int) *Game {
	g := &Game{r: rand.New(rand.NewPCG(seed, 0)), playtime: 1234.5}
	spawns, variables := make([]string, 50), make([]string, 200)
	for i := range spawns {
		o := g.object()
		o.state += fmt.Sprintf(`,"prefab":"Enemies/Grunt_%d"`, i%7)
		spawns[i] = o.String()
	}
	for i := range variables {
		variables[i] = fmt.Sprintf(`{"key":"quest_%d","value":"%d"}`, i, g.r.IntN(100))
	}
	g.rest = fmt.Sprintf(`"dynamicSpawns":[%s],"variables":[%s]`, strings.Join(spawns, ","),
		strings.Join(variables, ","))
	for n := len(g.Save()); n < size; n += len(g.objects[len(g.objects)-1].String()) + 1 {
		g.objects = append(g.objects, g.object())
	}
	return g
}

func (g *Game) object() gameObject {
	a, b := g.r.Uint64(), g.r.Uint64()
	guid := fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x", a>>32, a>>16&0xffff, a&0xfff, b>>48&0x3fff|0x8000, b&(1<<48-1))
	return gameObject{guid, g.state()}
}

func (g *Game) state() string {
	number := func(limit float64) string {
		scale := math.Pow10(2 + g.r.IntN(6))
		return strconv.FormatFloat(math.Round((2*g.r.Float64()-1)*limit*scale)/scale, 'f', -1, 64)
	}
	return fmt.Sprintf(`"position":{"x":%s,"y":%s,"z":%s},"rotation":{"x":%s,"y":%s,"z":%s,"w":%s},"hp":%d`,
		number(500), number(500), number(500), number(1), number(1), number(1), number(1), g.r.IntN(151))
}

// Step gives 1% of the objects new values, removes one and adds one.
func (g *Game) Step() {
	for _, i := range g.r.Perm(len(g.objects))[:max(1, len(g.objects)/100)] {
		g.objects[i].state = g.state()
	}
	gone := g.r.IntN(len(g.objects))
	g.objects = slices.Delete(g.objects, gone, gone+1)
	g.objects = slices.Insert(g.objects, g.r.IntN(len(g.objects)+1), g.object())
	g.playtime += 1 + 29*g.r.Float64()
}

// Save returns the game's current state.
func (g *Game) Save() []byte {
	data := fmt.Appendf(nil, `{"sceneName":"Level_03_Foundry","playtime":%.3f,"guidObjects":[`, g.playtime)
	for i, o := range g.objects {
		if i > 0 {
			data = append(data, ',')
		}
		data = append(data, o.String()...)
	}
	return append(data, "],"+g.rest+"}"...)
}
