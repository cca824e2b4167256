package host

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"savescope/engine/config"
	"savescope/quictransport"
	"savescope/quictransport/pairing"
	"savescope/ui/control"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func running(t *testing.T, settings ...config.Setting) (Host, Running) {
	t.Helper()
	place, err := config.Home(t.TempDir()).Prepare(t.TempDir())
	must(t, err)
	h, err := At(place)
	must(t, err)
	node, err := h.Start(settings...)
	must(t, err)
	t.Cleanup(func() { must(t, node.Close()) })
	return h, node
}

var onLoopback = config.Setting{Key: "listen", Value: "127.0.0.1:0"}

func ledgerFile(h Host) string { return filepath.Join(h.State, "invites.json") }

func invited(t *testing.T, h Host, node Running, req pairing.InviteRequest) quictransport.Token {
	t.Helper()
	made, err := h.Invite(t.Context(), node, req)
	must(t, err)
	token, err := quictransport.ParseToken(made.Token)
	must(t, err)
	return token
}

func TestUsesAreSpentExactlyUnderConcurrentJoins(t *testing.T) {
	h, node := running(t, onLoopback)
	token := invited(t, h, node, pairing.InviteRequest{Uses: 3})
	results := make(chan error)
	for range 10 {
		go func() {
			key := quictransport.NewIdentity()
			_, err := quictransport.Join(t.Context(), key, token)
			if err == nil { // a second time is free
				_, err = quictransport.Join(t.Context(), key, token)
			}
			results <- err
		}()
	}
	admitted := 0
	for range 10 {
		if err := <-results; err == nil {
			admitted++
		} else if !errors.Is(err, quictransport.ErrSpentInvite) {
			t.Error(err)
		}
	}
	cfg, err := h.LoadConfig()
	must(t, err)
	if admitted != 3 || len(cfg.Peers) != 3 || cfg.Listen != token.Addresses[0] {
		t.Errorf("%d were admitted; the config has %v, and listens on %s", admitted, cfg.Peers, cfg.Listen)
	}
	stored, err := os.ReadFile(ledgerFile(h))
	must(t, err)
	if strings.Contains(string(stored), fmt.Sprintf("%x", token.Secret)) {
		t.Error("the secret was stored")
	}
}

func TestARevokedKeyNeedsANewInvite(t *testing.T) {
	h, node := running(t, onLoopback)
	used, unused := invited(t, h, node, pairing.InviteRequest{Uses: 5}), invited(t, h, node, pairing.InviteRequest{})
	key := quictransport.NewIdentity()
	joins := func(token quictransport.Token, want error) {
		t.Helper()
		if _, err := quictransport.Join(t.Context(), key, token); !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
	}
	joins(used, nil)
	_, err := h.Revoke(t.Context(), node, strings.ToLower(key.ID().String()[:8]))
	must(t, err)
	joins(used, quictransport.ErrRevoked)
	joins(unused, quictransport.ErrRevoked)

	fresh := invited(t, h, node, pairing.InviteRequest{Uses: 5})
	joins(fresh, nil)
	// as good as a revocation
	_, err = control.Configure.Call(t.Context(), node, control.ConfigureRequest{
		Changes: []config.Setting{{Key: "peers", Value: "[]"}},
	})
	must(t, err)
	joins(fresh, quictransport.ErrRevoked)
}

func TestAJoinThatSpentItsUseCanBeFinished(t *testing.T) {
	h, node := running(t, onLoopback)
	token, key := invited(t, h, node, pairing.InviteRequest{}), quictransport.NewIdentity()
	obstacle := filepath.Join(h.State, "config.toml")
	cfg, err := os.ReadFile(obstacle)
	must(t, errors.Join(err, os.WriteFile(obstacle, []byte("not toml"), 0o600)))
	if _, err := quictransport.Join(t.Context(), key, token); !errors.Is(err, quictransport.ErrUnanswered) {
		t.Fatal(err)
	}
	must(t, os.WriteFile(obstacle, cfg, 0o600))
	_, err = quictransport.Join(t.Context(), quictransport.NewIdentity(), token)
	if !errors.Is(err, quictransport.ErrSpentInvite) {
		t.Fatal(err)
	}
	_, err = quictransport.Join(t.Context(), key, token)
	must(t, err)
}

func TestARunningNodeJoinsInTheModeThatSuits(t *testing.T) {
	for _, c := range []struct {
		inviter, was, want string
		sends              bool
	}{
		{"both", "both", "both", true}, {"collect", "receive", "both", true}, {"send", "both", "receive", false},
		{"receive", "both", "send", true}, {"both", "send", "send", true},
	} {
		h, node := running(t, onLoopback, config.Setting{Key: "mode", Value: c.inviter})
		made, err := h.Invite(t.Context(), node, pairing.InviteRequest{})
		must(t, err)
		joiner, joining := running(t, config.Setting{Key: "mode", Value: c.was})
		plan, err := joiner.PlanJoin(t.Context(), joining, made.Token)
		must(t, err)
		must(t, joiner.Join(t.Context(), joining, plan))
		cfg, err := control.Config.Call(t.Context(), joining, control.None{})
		must(t, err)
		if cfg.Mode != c.want || plan.Sends != c.sends || plan.Collects != (c.inviter == "collect") ||
			!slices.Equal(cfg.Peers, []string{h.ID() + "@" + made.Addresses[0]}) {
			t.Errorf("%+v: the plan was %+v, and gave mode %s with %v", c, plan, cfg.Mode, cfg.Peers)
		}
	}
}

func TestALaterLedgerIsLeftAlone(t *testing.T) {
	h, node := running(t, onLoopback)
	must(t, os.WriteFile(ledgerFile(h), []byte(`{"version":2}`), 0o600))
	if _, err := h.Invite(t.Context(), node, pairing.InviteRequest{}); err == nil ||
		!strings.Contains(err.Error(), "newer savescope") {
		t.Errorf("got %v", err)
	}
}
