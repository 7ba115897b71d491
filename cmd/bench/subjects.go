package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"lockbench/catalog"
	"lockbench/cluster"
	"lockbench/cluster/backendfile"
	"lockbench/driver"
	"lockbench/rig"
	"lockbench/scenario"
)

// subjects looks up the locks that a scenario names.
func subjects(ctx context.Context, s scenario.Scenario) ([]rig.Subject, error) {
	service, err := backend(s)
	if err != nil {
		return nil, err
	}
	driven := len(s.Drivers)+len(s.Variants) > 0
	var subjects []rig.Subject
	for _, name := range s.Recipes {
		subject, err := builtIn(ctx, name)
		if err != nil {
			return nil, err
		}
		own := software(subject.Service)
		switch {
		case service == nil, s.Backend == own: // under that name, a recipe has the topology that it was made for
		case software(service) == own:
			subject.Service, subject.Backend = service, s.Backend
		case !driven:
			return nil, fmt.Errorf("%s is a lock for %s, and cannot run on --backend %s", name, own, s.Backend)
		}
		if len(s.Connect) > 0 && (subject.Service == nil || len(subjects) > 0 && own != software(subjects[0].Service)) {
			return nil, errors.New("with --connect, every recipe must be one for those servers")
		}
		subjects = append(subjects, subject)
	}
	if driven && service == nil && len(s.Connect) == 0 {
		return nil, errors.New("a driver needs servers: add --backend to have them started, or --connect to use your own")
	}
	theirs := rig.Subject{Name: "driver", Backend: s.Backend, Service: service, Drivers: shell(s.Drivers...)}
	if len(s.Drivers) > 0 {
		subjects = append(subjects, theirs)
	}
	variants, err := s.VariantDrivers()
	for _, variant := range variants {
		theirs.Variant, theirs.Drivers = variant.Name, shell(variant.Command)
		subjects = append(subjects, theirs)
	}
	return subjects, err
}

// mixed makes one subject of all that a scenario names. Each driver is a lock of its own.
func mixed(ctx context.Context, s scenario.Scenario) ([]rig.Subject, error) {
	named, err := subjects(ctx, s)
	if err != nil {
		return nil, err
	}
	sides := slices.Clone(named[:len(s.Recipes)])
	for _, subject := range named[len(s.Recipes):] {
		if subject.Variant != "" {
			subject.Name = subject.Variant
			sides = append(sides, subject)
			continue
		}
		for i, line := range s.Drivers {
			sides = append(sides, rig.Subject{Name: fmt.Sprint("driver", i+1), Service: subject.Service, Drivers: shell(line)})
		}
	}
	subject, err := rig.Mix(sides, len(s.Leases))
	return []rig.Subject{subject}, err
}

// backend is the service that --backend names, or nil.
func backend(s scenario.Scenario) (cluster.Service, error) {
	switch {
	case s.BackendIsFile():
		return backendfile.Load(s.Backend)
	case s.Backend != "":
		return catalog.FindService(s.Backend)
	}
	return nil, nil
}

func software(service cluster.Service) string {
	if service == nil {
		return "one process"
	}
	return service.Software().Backend
}

func builtIn(ctx context.Context, name string) (rig.Subject, error) {
	recipe, err := catalog.Find(name)
	if err != nil {
		return rig.Subject{}, err
	}
	if recipe.Driver != nil {
		return rig.Subject{Name: name, Service: recipe.Service, Drivers: func(ctx context.Context, scratch string) ([]driver.Command, error) {
			command, err := recipe.Driver.Command(ctx, scratch)
			return []driver.Command{command}, err
		}}, recipe.Driver.Check(ctx)
	}
	return rig.Subject{Name: name, Service: recipe.Service, Factory: recipe.New, Drivers: func(context.Context, string) ([]driver.Command, error) {
		self, err := os.Executable()
		return []driver.Command{{Path: self, Args: []string{"driver", "--recipe", name}}}, err
	}}, nil
}

func shell(lines ...string) func(context.Context, string) ([]driver.Command, error) {
	return func(context.Context, string) (commands []driver.Command, _ error) {
		for _, line := range lines {
			commands = append(commands, driver.Shell(line))
		}
		return commands, nil
	}
}
