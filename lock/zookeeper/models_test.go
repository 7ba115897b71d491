package zookeeper_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"lockbench/cluster"
	"lockbench/internal/recipetest"
	"lockbench/lock"
	"lockbench/lock/zookeeper"
)

func testModels(g *recipetest.Group, ensemble *cluster.Cluster) {
	start := func(name string, factory lock.Factory, test func(recipetest.Rig)) {
		g.Start(name, func(t *testing.T) { test(recipetest.New(t, ensemble, factory, longLease)) })
	}
	start("abilities", zookeeper.New, func(r recipetest.Rig) {
		r.HasAbilities(lock.CanShare, lock.CanReenter, lock.CanReadWrite, lock.CanDowngrade, lock.CanPermit, lock.CanElect)
	})
	start("a long line for permits", zookeeper.New, servesEveryPermit)
	for name, factory := range map[string]lock.Factory{"cohort": zookeeper.NewCohort, "library": zookeeper.NewLibrary} {
		start(name, factory, func(r recipetest.Rig) { r.HasAbilities(lock.CanShare) })
	}
	start("a cohort's term", zookeeper.NewCohort, boundsATerm)
	g.Start("a cohort's cut holder", func(t *testing.T) {
		recipetest.New(t, ensemble, zookeeper.NewCohort, shortLease).WarnsCutHolder()
	})
}

// servesEveryPermit needs each waiter to be woken, through the one ahead, while the first holder stays.
func servesEveryPermit(r recipetest.Rig) {
	const permits = 3
	semaphore := r.Open().(lock.Semaphore)
	_, err := semaphore.Permit(r.Context(), key, permits)
	recipetest.Must(r, err)
	var threads sync.WaitGroup
	for range 12 {
		threads.Go(func() {
			for range 3 {
				hold, err := semaphore.Permit(r.Context(), key, permits)
				if err == nil {
					err = hold.Release(r.Context())
				}
				if err != nil {
					r.Error(err)
				}
			}
		})
	}
	threads.Wait()
}

// boundsATerm has threads that never stop asking, and another client that must get in all the same.
func boundsATerm(r recipetest.Rig) {
	busy, other := r.Open(), r.Open()
	var last atomic.Uint64
	var handedOver, stop atomic.Bool
	turn := func(l lock.Locker) {
		hold, err := recipetest.Persist(r.Context(), l, key)
		if err != nil || hold.Token() <= last.Load() {
			r.Errorf("the grant after token %d is %v, %v", last.Load(), hold, err)
			stop.Store(true)
			return
		}
		last.Store(hold.Token())
		if hold.Token()%zookeeper.CohortTurns > 0 {
			handedOver.Store(true)
		}
		_ = hold.Release(r.Context()) // a failure would block the next turn
	}
	var threads sync.WaitGroup
	for range 8 {
		threads.Go(func() {
			for !stop.Load() {
				turn(busy)
			}
		})
	}
	for turns := 0; turns < 5 || !handedOver.Load() && turns < 500; turns++ {
		turn(other)
	}
	stop.Store(true)
	if threads.Wait(); !handedOver.Load() {
		r.Error("no thread ever passed the key to another")
	}
}
