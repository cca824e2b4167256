package words

import (
	"strings"
	"testing"
	"time"

	"savescope/engine/api"
)

func TestOnlyANodeThatChecksIsUpToDate(t *testing.T) {
	checked := time.Date(2020, 3, 1, 14, 2, 11, 0, time.Local)
	const at = " at 2020-03-01 14:02:11"
	for _, c := range []struct {
		running, paused bool
		cloud           api.CloudStatus
		want, problem   string
	}{
		{true, false, api.CloudStatus{Checked: checked}, "up to date, checked" + at, ""},
		{true, false, api.CloudStatus{Checked: checked, Checking: true}, "checking the bucket", ""},
		{true, true, api.CloudStatus{Checked: checked}, "last confirmed in the bucket" + at, ""},
		{false, false, api.CloudStatus{Checked: checked}, "last confirmed in the bucket" + at, ""},
		{false, false, api.CloudStatus{}, "never confirmed", ""},
		{true, false, api.CloudStatus{CheckError: "denied", CheckDenied: true}, "may not list it", ""},
		{
			true, false, api.CloudStatus{Checked: checked, CheckError: "no bucket"},
			"could not check the bucket; last confirmed in the bucket" + at, "check the bucket: no bucket",
		},
	} {
		got := Cloud(api.Status{Running: c.running, Paused: c.paused, Cloud: &c.cloud})
		if !strings.Contains(got, c.want) || strings.Contains(got, "up to date") != strings.HasPrefix(c.want, "up to") {
			t.Errorf("%+v reads %q", c, got)
		}
		if problem := UploadProblem(&c.cloud); problem != c.problem {
			t.Errorf("%+v has the problem %q", c, problem)
		}
	}
}
