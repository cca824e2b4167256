//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
)

// The studio has no route to a tester's own address, so only the router's translation lets them talk.
func TestProofAPlaytestBehindNAT(t *testing.T) {
	byProofPass(t, true, true)
	needs(t, "nft", "sysctl")
	router := newNamespace(t, "router")
	_, studio := router.plug("studio", "198.51.100")
	v := playtestMachines{studio: studio, address: "198.51.100.2"}
	var machines [3]namespace
	for i := range machines {
		machines[i], v.testers[i] = router.plug(fmt.Sprint("tester", i), fmt.Sprint("10.0.", i))
		machines[i].run("ip route add default via 10.0.%d.1", i)
	}
	router.run("sysctl -w net.ipv4.ip_forward=1")
	router.run("ip address add 198.51.100.3/24 dev studio")
	router.run("nft add table ip nat ; add chain ip nat out { type nat hook postrouting priority 100 ; }")
	router.run("nft add rule ip nat out ip saddr 10.0.0.3 counter snat to 198.51.100.3 random")
	router.run("nft add rule ip nat out oifname studio snat to 198.51.100.1 random")
	v.cutOff = func() { router.run("ip link set tester1 down") }
	v.restored = func() { router.run("ip link set tester1 up") }
	v.move = func() { // its own address changes, and so do the public one and the port
		machines[0].run("ip address flush dev eth0")
		machines[0].run("ip address add 10.0.0.3/24 dev eth0")
		machines[0].run("ip route replace default via 10.0.0.1")
	}
	runPlaytest(t, v)
	must(t, matches(router.run("nft list chain ip nat out"), `counter packets [1-9]`))
}

// noisySave is JSON that compresses to no less than size bytes, and shares nothing with another.
func noisySave(dice *rand.Rand, size int) string {
	var text strings.Builder
	for range size / 8 {
		fmt.Fprintf(&text, "%016x", dice.Uint64())
	}
	return fmt.Sprintf(`{"hp":1,"world":%q}`, text.String())
}

// awaitSwap waits for a file to hold its new content, and fails if it is ever seen with anything but that or the old.
func awaitSwap(path, old, next string) error {
	for deadline := time.Now().Add(5 * waitLimit); time.Now().Before(deadline); time.Sleep(pollInterval) {
		if data, err := os.ReadFile(path); err != nil || string(data) == next {
			return err
		} else if string(data) != old {
			return fmt.Errorf("%s holds %d bytes that are neither the old save nor the new", path, len(data))
		}
	}
	return fmt.Errorf("%s still holds the old save", path)
}

func TestProofSavesCrossABadNetwork(t *testing.T) {
	size := byProofPass(t, 16_000, 100_000)
	link := &badLink{delay: byProofPass(t, 150*time.Millisecond, 300*time.Millisecond), dice: proofRand(t)}
	dice := rand.New(rand.NewPCG(link.dice.Uint64(), 0))
	middle := newNamespace(t, "middle")
	_, desk := middle.plug("desk", "198.51.100")
	deckNet, deck := middle.plug("deck", "192.0.2")
	// The deck's system refuses a larger packet. The desk's does not know the limit, and its are lost.
	deckNet.run("ip link set eth0 mtu %d", badMTU)
	here, there := deck.path("saves/slot1.sav"), desk.path("saves/slot1.sav")
	saves := []string{`{"hp":0}`}
	must(t, errors.Join(save(here, saves[0]), desk.serve("saves", "--name", "desk", "--listen", "198.51.100.2:47474")))
	front := middle.listen("192.0.2.1")
	link.relay(t, front, middle.listen("198.51.100.1"), netip.MustParseAddrPort("198.51.100.2:47474"))
	token, err := desk.output("invite", "saves", "--addr", front.LocalAddr().String())
	must(t, err)
	started := time.Now()
	must(t, deck.serve("saves", "--name", "deck", "--join", token))
	must(t, awaitContent(there, saves[0]))
	t.Logf("joined, and the first save arrived, in %.1f s", time.Since(started).Seconds())

	partition := func(what string, endure func()) {
		old, next := saves[len(saves)-1], noisySave(dice, size)
		link.breakAfter(size / 2)
		must(t, errors.Join(saveByRename(here, next), link.awaitBreak()))
		endure()
		status, err := reportOf[api.Status](deck, "status", "saves")
		must(t, errors.Join(err, awaitContent(there, old)))
		if state := status.Slots[0].State; state == api.Synced {
			t.Fatalf("half a snapshot has gone, and the sender says %s", state)
		}
		link.breakAfter(0)
		healed := time.Now()
		must(t, awaitSwap(there, old, next))
		t.Logf("a snapshot of %d kB arrived %.1f s after %s", size/1000, time.Since(healed).Seconds(), what)
		saves = append(saves, next)
		must(t, deck.awaitStatus("saves", "slots.0.state", `"synced"`))
	}
	partition("a partition of 2 s", func() { time.Sleep(2 * time.Second) })
	if byProofPass(t, false, true) {
		partition("a partition that ended the connection", func() {
			must(t, errors.Join(deck.awaitStatus("saves", "peers.0.connected", "false"),
				desk.awaitStatus("saves", "peers.0.connected", "false")))
		})
	}

	old := saves[len(saves)-1]
	saves, started = append(saves, strings.Replace(old, `"hp":1`, `"hp":2`, 1)), time.Now()
	must(t, errors.Join(saveByRename(there, saves[len(saves)-1]), awaitSwap(here, old, saves[len(saves)-1])))
	t.Logf("a diff came back in %.1f s", time.Since(started).Seconds())
	for _, w := range []*world{desk, deck} {
		history, err := reportOf[api.History](w, "history", "saves/slot1.sav")
		must(t, err)
		if !slices.EqualFunc(history.Versions, saves, func(v api.Version, content string) bool {
			return v.SHA256 == envelope.Sum([]byte(content))
		}) {
			t.Errorf("%s has the history %+v, want the %d saves", w.netns, history.Versions, len(saves))
		}
	}
}
