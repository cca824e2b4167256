package demo

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"savescope/engine/pipeline"
)

const (
	sceneObjects    = 5000
	sceneSpawns     = 500
	objectsPerFrame = 250 // objects, while a scene loads
	prefabCrate     = "Props/Crate"
)

var (
	docks   = pipeline.Scene{Name: "Docks", BuildIndex: 1}
	foundry = pipeline.Scene{Name: "Foundry", BuildIndex: 2}
)

// game is a small world that embeds the pipeline, as any Go game would. It belongs to the loop's goroutine.
type game struct {
	world  pipeline.World
	random *rand.Rand
	scene  pipeline.Scene
	props  []*prop
	next   []*prop // of the scene that is loading
}

// prop is anything in the world.
type prop struct {
	guid      string
	transform pipeline.Transform
	velocity  pipeline.Vector3
	hp        int64
}

func (p *prop) SaveState(s *pipeline.State) {
	s.Transform, s.Rigidbody.Velocity = p.transform, p.velocity
	s.Fields.SetInt("hp", p.hp)
}

func (p *prop) LoadState(s *pipeline.State) {
	p.transform, p.velocity = s.Transform, s.Rigidbody.Velocity
	p.hp, _ = s.Fields.Int("hp")
}

func newGame() (*game, error) {
	g := &game{random: rand.New(rand.NewPCG(1, 1))}
	for ready := false; !ready; {
		var err error
		if ready, err = g.LoadScene(docks); err != nil {
			return nil, err
		}
	}
	for i := range sceneSpawns {
		guid := fmt.Sprintf("%08x", scatter(i, 0))
		if err := g.world.Spawns.Track(guid, prefabCrate, newProp(guid, i, 0)); err != nil {
			return nil, err
		}
	}
	g.world.Variables.SetInt("gold", 120)
	g.world.Variables.SetInt("hp", 100)
	g.world.Variables.SetInt("potions", 3)
	g.world.Variables.SetInt("arrows", 0)
	return g, nil
}

// scatter gives each object of each scene a number of its own, the same in every run.
func scatter(i, scene int) uint32 { return uint32(scene*sceneObjects+i+1) * 0x9E3779B1 }

func newProp(guid string, i, scene int) *prop {
	n := scatter(i, scene)
	return &prop{guid: guid, hp: 100, transform: pipeline.Transform{
		Position: pipeline.Vector3{X: float64(n%40_000) / 100, Z: float64(n/40_000%40_000) / 100},
		Rotation: pipeline.Quaternion{W: 1}, Scale: pipeline.Vector3{X: 1, Y: 1, Z: 1}, Active: true,
	}}
}

func (g *game) ActiveScene() pipeline.Scene { return g.scene }

// LoadScene swaps a few objects of the old scene for a few of the new one each frame.
func (g *game) LoadScene(scene pipeline.Scene) (bool, error) {
	for range objectsPerFrame {
		i := len(g.next)
		if i < len(g.props) {
			g.world.Objects.Unregister(g.props[i].guid)
		}
		p := newProp(fmt.Sprintf("%08x", scatter(i, scene.BuildIndex)), i, scene.BuildIndex)
		if err := g.world.Objects.Register(p.guid, p); err != nil {
			return false, err
		}
		g.next = append(g.next, p)
	}
	if len(g.next) < sceneObjects {
		return false, nil
	}
	g.scene, g.props, g.next = scene, g.next, nil
	return true, nil
}

func (g *game) Spawn(prefab, guid string) pipeline.Object {
	if prefab != prefabCrate {
		return nil
	}
	return &prop{guid: guid}
}

// Destroy has nothing to free: a prop that the pipeline has forgotten is no longer saved.
func (g *game) Destroy(string, pipeline.Object) {}

// simulate is one frame of play: something is pushed, and whatever moves slows down.
func (g *game) simulate(frame time.Duration) {
	g.world.Playtime += frame
	if g.random.IntN(3) == 0 {
		p := g.props[g.random.IntN(len(g.props))]
		p.velocity.X, p.hp = float64(g.random.IntN(9)-4), max(p.hp-int64(g.random.IntN(20)), 1)
	}
	for _, p := range g.props {
		if p.velocity.X != 0 {
			p.transform.Position.X = hundredths(p.transform.Position.X + p.velocity.X*frame.Seconds())
			p.velocity.X = math.Trunc(p.velocity.X*80) / 100
		}
	}
}

func hundredths(v float64) float64 { return math.Round(v*100) / 100 }

// changeVariables makes the changes that a player would make between two saves.
func (g *game) changeVariables() {
	g.add("gold", int64(1+g.random.IntN(30)))
	g.world.Variables.SetInt("hp", int64(20+g.random.IntN(81)))
}

// buy has the demo's planted bug: the shop checks that the player can pay for one, and then charges for all.
func (g *game) buy(item string, count, price int64) {
	if gold, _ := g.world.Variables.Int("gold"); gold >= price {
		g.add("gold", -count*price)
		g.add(item, count)
	}
}

func (g *game) add(variable string, n int64) {
	now, _ := g.world.Variables.Int(variable)
	g.world.Variables.SetInt(variable, now+n)
}
