package pairing

import (
	"net/netip"
	"strings"
	"testing"
)

func TestAddresses(t *testing.T) {
	for given, want := range map[string]string{
		"deck": "deck:7", "deck:1": "deck:1", "::1": "[::1]:7", "[::1]": "[::1]:7", "[::1]:2": "[::1]:2",
	} {
		if got := withPort(given, 7); got != want {
			t.Errorf("%s became %s", given, got)
		}
	}
	for own, want := range map[string]string{
		"127.0.0.1 ::1 fe80::1":                      "127.0.0.1",
		"127.0.0.1 fd00::1 fd00::2 fd00::3 10.0.0.2": "10.0.0.2 fd00::1 fd00::2",
	} {
		var ips []netip.Addr
		for text := range strings.FieldsSeq(own) {
			ips = append(ips, netip.MustParseAddr(text))
		}
		if got := strings.Join(reachable(ips), " "); got != want {
			t.Errorf("%s gave %s", own, got)
		}
	}
}
