package driver

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"lockbench/internal/stacks"
	"lockbench/internal/testbed"
	"lockbench/lock"
)

func TestAGoDriverTellsWhereEachClientWaits(t *testing.T) {
	p := launch(t, self("memory"), Options{}, patient)
	holder, waiter := open(t, p, lock.Config{}), open(t, p, lock.Config{})
	hold := acquire(t, holder, "key")
	granted := acquireLater(waiter, "key")
	testbed.Eventually(t, "the waiter's call is seen", func() bool {
		found, err := waiter.(stacks.Tracer).Stacks(t.Context())
		must(t, err)
		return len(found) == 1 && found[0].Call && strings.HasPrefix(found[0].Frames[0], "memory.")
	})
	if found, err := holder.(stacks.Tracer).Stacks(t.Context()); len(found) > 0 || err != nil {
		t.Errorf("the holder has %v, %v", found, err)
	}
	must(t, errors.Join(hold.Release(t.Context()), <-granted))
}

// leavesCloseUnanswered also exits on any request that version 1 does not have.
var leavesCloseUnanswered = Shell(`while read -r line; do
	id=${line#*:}; id=${id%%,*}
	case $line in
	*'"ping"'*) printf '{"id":%s,"type":"pong","version":1}\n' $id;;
	*'"open"'*) printf '{"id":%s,"type":"ok"}\n' $id;;
	*'"close"'*) ;;
	*) exit 1;;
	esac
done`)

func TestADriverWithoutTheAbilityIsNotAskedForStacks(t *testing.T) {
	p := launch(t, leavesCloseUnanswered, Options{}, patient)
	if found, err := open(t, p, lock.Config{}).(stacks.Tracer).Stacks(t.Context()); found != nil || err != nil {
		t.Errorf("got %v, %v", found, err)
	}
	must(t, p.Close())
}

func TestUnansweredClosesBreakADriverOnlyOnceTheyPileUp(t *testing.T) {
	if testing.Short() {
		t.Skip("it opens thousands of clients")
	}
	t.Parallel()
	p := launch(t, leavesCloseUnanswered, Options{}, limits{start: time.Minute, pong: time.Minute, exit: time.Millisecond})
	var closing sync.WaitGroup
	for range mostUnclosed {
		client := open(t, p, lock.Config{})
		closing.Go(func() { _ = client.Close() })
	}
	closing.Wait()
	_ = open(t, p, lock.Config{}).Close()
	<-p.Done()
	wantBroken(t, p.Err(), "unanswered")
}
