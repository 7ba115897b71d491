package checker

import (
	"testing"
	"time"

	"lockbench/history"
)

// Workers 0 and 2 are of one library, and 1 is of another with a lease a quarter as long.
func TestAMixIsJudgedSideBySide(t *testing.T) {
	header := trialHeader(3)
	header.Trial.Sides = history.Sides{{Name: "old", LeaseNS: int64(2 * time.Second)}, {Name: "new", LeaseNS: int64(time.Second / 2)}}
	for _, c := range []struct {
		name, script       string
		exclusion, fencing Verdict
	}{
		{"tokens of two libraries", "0 0 grant 9; 1 0 release; 2 1 grant 4; 3 1 release; 4 2 grant 10; 5 2 release", Pass, Pass},
		{"one has none", "0 0 grant 9; 1 0 release; 2 1 grant; 3 1 release", Pass, Pass},
		{"one's fall across the other's", "0 0 grant 9; 1 0 release; 2 1 grant 20; 3 1 release; 4 2 grant 8", Pass, Fail},
		{"a frozen holder of the short lease", "0 1 grant 9; 1 1 freeze; 600 0 grant 4; 700 1 resume; 701 1 release; 702 0 release", Pass, Pass},
		{"a frozen holder of the long one", "0 0 grant 4; 1 0 freeze; 600 1 grant 9; 700 0 resume; 701 0 release; 702 1 release", Fail, Pass},
		{"a successor with no token", "0 1 grant 9; 1 1 freeze; 600 0 grant; 650 0 release; 700 1 resume; 701 1 release", Pass, Fail},
	} {
		checks := judge(t, header, Options{}, script(c.script)).Checks
		if checks[Exclusion].Verdict != c.exclusion || checks[Fencing].Verdict != c.fencing {
			t.Errorf("%s: got %+v and %+v", c.name, checks[Exclusion], checks[Fencing])
		}
	}
}
