package scenario

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"lockbench/internal/secret"
)

// Secrets are those of the environment, of Connect and of the drivers' commands.
func (s *Scenario) Secrets() *secret.Set {
	secrets := secret.Inherited()
	for _, address := range addresses(s.Connect) {
		if u, err := parseAddress(address); err == nil {
			password, _ := u.User.Password()
			secrets.Add(password)
		}
	}
	if servers, _ := s.Servers(); servers != nil {
		secrets.AddVariable(PasswordVariable, servers.Access.Password)
	}
	for _, command := range s.commands() {
		secrets.AddCommand(command)
	}
	return secrets
}

func (s *Scenario) commands() []string {
	commands := slices.Clone(s.Drivers)
	for _, variant := range s.Variants {
		_, command, _ := strings.Cut(variant, "=")
		commands = append(commands, command)
	}
	return commands
}

// checkCommands refuses a command that cannot be saved without its secrets, or that lacks one.
func (s *Scenario) checkCommands() (err error) {
	for i, command := range s.commands() {
		if cause := secret.CheckCommand(command); cause != nil && i < len(s.Drivers) {
			err = errors.Join(err, fmt.Errorf("--driver: command %d %w", i+1, cause))
		} else if cause != nil {
			err = errors.Join(err, fmt.Errorf("--variant: command %d %w", i+1-len(s.Drivers), cause))
		}
	}
	return err
}

// withoutSecrets has a variable in the place of each secret.
func (s Scenario) withoutSecrets() Scenario {
	secrets := s.Secrets()
	s.Drivers, s.Variants = slices.Clone(s.Drivers), slices.Clone(s.Variants)
	for i, command := range s.Drivers {
		s.Drivers[i] = secrets.Refer(command)
	}
	for i, variant := range s.Variants {
		name, command, _ := strings.Cut(variant, "=")
		s.Variants[i] = name + "=" + secrets.Refer(command)
	}
	if servers, _ := s.Servers(); servers == nil { // an invalid scenario is never run or saved
		return s
	}
	var public []string
	for _, address := range addresses(s.Connect) {
		u, _ := parseAddress(address)
		if name := u.User.Username(); name != "" {
			u.User = url.User(name)
		} else {
			u.User = nil
		}
		public = append(public, strings.TrimPrefix(u.String(), "//"))
	}
	s.Connect = []string{strings.Join(public, ",")}
	return s
}

// Republish takes the secrets out of the command and the error of a stored run,
// which an earlier release may have saved with them.
func Republish(command, failure string) (string, string) {
	s := Default()
	words, err := shellquote.Split(command)
	if err != nil || len(words) < 2 || words[0] != "bench" || s.Flags().Parse(words[2:]) != nil {
		return command, failure
	}
	if public := s.withoutSecrets(); !slices.Equal(public.commands(), s.commands()) {
		command = s.Command()
	}
	return command, s.Secrets().Blank(failure)
}
