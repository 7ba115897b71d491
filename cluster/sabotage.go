package cluster

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// CheckFault is how Inflict begins. It refuses a fault that the service does not
// have, and servers that belong to the user.
func (c *Cluster) CheckFault(service Saboteur, fault string) error {
	if faults := service.Faults(); !slices.Contains(faults, fault) {
		return fmt.Errorf("these servers have no fault %q, only %s", fault, strings.Join(faults, ", "))
	}
	if c.nodes == nil {
		return errors.New(fault + " is only for servers that lockbench has started")
	}
	return nil
}
