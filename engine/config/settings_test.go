package config

import (
	"reflect"
	"strings"
	"testing"
)

func TestDefaults(t *testing.T) {
	want := Config{
		Mode: "both", OnConflict: "manual", Bak: true, DefaultAlerts: true,
		Diffs: true, LayerDiffs: "auto", Codec: "copy-insert", Serializer: "cbor",
		MaxFileSize: Size{256 << 20}, MaxPayloadSize: Size{512 << 20}, MaxMemory: Size{1 << 30},
		MaxExpansion: 200, MaxSlots: 50_000, HistoryBudget: Size{1 << 30}, Quota: Size{1 << 30},
	}
	if got := Default(); !reflect.DeepEqual(got, want) {
		t.Fatalf("the defaults are %+v, want %+v", got, want)
	}
}

func TestWhichSettingsDoNotAffectPeers(t *testing.T) {
	var local []string
	for _, k := range Keys() {
		if !k.AffectsPeers() {
			local = append(local, k.Name)
		}
	}
	const want = "sync_deletes bak never_hold mute decoder history_budget alert default_alerts pin " +
		"cloud.endpoint cloud.bucket cloud.prefix cloud.region"
	equal(t, "the list", strings.Join(local, " "), want)
}

func TestAChangedSettingWithNoEffectGetsAWarning(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"mode = 'receive'\ndiffs = false", ""},
		{"quota = '2 GiB'", "quota has no effect in mode both; only a collector has one"},
		{"quota = '2 GiB'\nmode = 'collect'", ""},
		{"sync_deletes = true", ""},
		{
			"sync_deletes = true\nmode = 'receive'",
			"sync_deletes has no effect in mode receive, in which changes made here are not sent",
		},
		{"layer_diffs = 'never'", ""},
		{"layer_diffs = 'never'\ndiffs = false", "layer_diffs has no effect while diffs is false"},
		{"cloud.region = 'eu'", "cloud.region has no effect until cloud.endpoint and cloud.bucket are set"},
		{"cloud.prefix = 'a'\ncloud.bucket = 'saves'", ""},
	} {
		warnings := IdleWarnings(must(parseConfig(c.text))(t))
		equal(t, c.text, strings.Join(warnings, "\n"), c.want)
	}
}
