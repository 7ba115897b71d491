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
	var subjects []rig.Subject
	for _, name := range s.Recipes {
		subject, err := builtIn(ctx, name)
		if err != nil {
			return nil, err
		}
		if len(s.Connect) > 0 && (subject.Service == nil || len(subjects) > 0 && subject.Service.Software().Backend != subjects[0].Service.Software().Backend) {
			return nil, errors.New("with --connect, every recipe must be one for those servers")
		}
		subjects = append(subjects, subject)
	}
	if len(s.Drivers)+len(s.Variants) == 0 {
		if s.Backend != "" {
			return nil, errors.New("--backend is for --driver and --variant; a built-in recipe knows its own")
		}
		return subjects, nil
	}

	service, err := backend(s)
	if err != nil {
		return nil, err
	}
	if len(s.Drivers) > 0 {
		subjects = append(subjects, rig.Subject{Name: "driver", Service: service, Drivers: shell(s.Drivers...)})
	}
	variants, err := s.VariantDrivers()
	for _, variant := range variants {
		subjects = append(subjects, rig.Subject{Name: "driver", Variant: variant.Name, Service: service, Drivers: shell(variant.Command)})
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

// backend is the service of a scenario's drivers, or nil for unknown servers of the user's.
func backend(s scenario.Scenario) (cluster.Service, error) {
	switch {
	case s.BackendIsFile():
		return backendfile.Load(s.Backend)
	case s.Backend != "":
		return catalog.FindService(s.Backend)
	case len(s.Connect) == 0:
		return nil, errors.New("a driver needs servers: add --backend to have them started, or --connect to use your own")
	}
	return nil, nil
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
