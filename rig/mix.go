package rig

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"lockbench/driver"
	"lockbench/history"
)

// Mix makes one subject of several that have one command each. Its clients are dealt
// out to them in turn. All live in drivers, so that none has a shorter way to the harness.
// A lone subject is mixed with itself, once for each of the leases.
func Mix(subjects []Subject, leases int) (Subject, error) {
	var names []string
	for _, subject := range subjects {
		names = append(names, subject.Name)
		if subject.Service == nil && subject.Factory != nil {
			return Subject{}, fmt.Errorf("--mix needs servers to meet on, and %s lives in one process", subject.Name)
		}
		if !reflect.DeepEqual(subject.Service, subjects[0].Service) {
			return Subject{}, fmt.Errorf("--mix needs one set of servers, and %s and %s run on different ones",
				subjects[0].Name, subject.Name)
		}
	}
	mixed := Subject{Name: strings.Join(names, "+"), Service: subjects[0].Service}
	if len(subjects) == 1 {
		subjects, names = slices.Repeat(subjects, leases), slices.Repeat(names, leases)
	}
	if len(subjects) < 2 {
		return Subject{}, errors.New("--mix needs two recipes or drivers at least, or else two --leases")
	}
	if leases > 0 && leases != len(subjects) {
		return Subject{}, fmt.Errorf("--leases needs one for each of %s", strings.Join(names, ", "))
	}
	mixed.Sides = names
	mixed.Drivers = func(ctx context.Context, scratch string) (all []driver.Command, _ error) {
		for _, subject := range subjects {
			commands, err := subject.Drivers(ctx, scratch)
			if err != nil {
				return nil, err
			}
			all = append(all, commands...)
		}
		return all, nil
	}
	return mixed, nil
}

// ShortestLease is less than that of Config only where the sides of a mix differ.
func (s *Site) ShortestLease() time.Duration {
	return time.Duration(s.sides.ShortestLease(int64(s.Config.Lease)))
}

// askSides learns the lease that the servers grant to each side of a mix.
func (s *Site) askSides(ctx context.Context) error {
	for i, name := range s.Subject.Sides {
		lease := s.Config.Lease
		if len(s.Scenario.Leases) > 0 {
			var err error
			if lease, err = s.grantedFor(ctx, s.Scenario.Leases[i]); err != nil {
				return err
			}
		}
		s.sides = append(s.sides, history.Side{Name: name, LeaseNS: int64(lease)})
	}
	return nil
}
