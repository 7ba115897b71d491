package docker

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"

	"lockbench/cluster"
	"lockbench/internal/parallel"
)

// createNetwork returns the address after which the nodes' follow. Nodes must
// know each other's before they start, and the engine takes fixed addresses
// only in a subnet that was named. So it is left to choose a free subnet for a
// first network, which is then made again with that subnet.
func (n *nodes) createNetwork(ctx context.Context) (gateway netip.Addr, err error) {
	n.network = "lockbench-" + n.owner
	options := client.NetworkCreateOptions{Labels: map[string]string{ownerLabel: n.owner}}
	for range 5 { // another run may take the subnet in between
		options.IPAM = nil
		if _, err = n.engine.NetworkCreate(ctx, n.network, options); err != nil {
			break
		}
		var first client.NetworkInspectResult
		if first, err = n.engine.NetworkInspect(ctx, n.network, client.NetworkInspectOptions{}); err != nil {
			break
		}
		if _, err = n.engine.NetworkRemove(ctx, n.network, client.NetworkRemoveOptions{}); err != nil {
			break
		}
		subnet := first.Network.IPAM.Config[0].Subnet
		options.IPAM = &network.IPAM{Config: []network.IPAMConfig{{Subnet: subnet}}}
		if _, err = n.engine.NetworkCreate(ctx, n.network, options); err == nil {
			return subnet.Addr().Next(), nil
		}
	}
	return netip.Addr{}, fmt.Errorf("create a container network: %w", err)
}

// Partition has each receiver drop its senders' packets. The rules live in the
// containers' network namespaces, and so cannot outlast them.
func (n *nodes) Partition(ctx context.Context, edges []cluster.Edge) error {
	senders := map[*node][]string{}
	for _, edge := range edges {
		receiver := n.containers[edge.To]
		if senders[receiver] == nil {
			n.filtered = append(n.filtered, receiver)
		}
		senders[receiver] = append(senders[receiver], n.containers[edge.From].inside.Addr().String())
	}
	return parallel.Each(n.filtered, func(i int) error {
		_, err := n.nft(ctx, n.filtered[i], "add table ip lockbench; add chain ip lockbench input { type filter hook input priority 0; }; "+
			"add rule ip lockbench input ip saddr { "+strings.Join(senders[n.filtered[i]], ", ")+" } counter drop")
		return err
	})
}

var dropped = regexp.MustCompile(`counter packets [1-9]`)

func (n *nodes) Heal(ctx context.Context) (bool, error) {
	filtered, listings := n.filtered, make([]string, len(n.filtered))
	n.filtered = nil
	err := parallel.Each(filtered, func(i int) (err error) {
		listings[i], err = n.nft(ctx, filtered[i], "list table ip lockbench")
		_, deleteErr := n.nft(ctx, filtered[i], "delete table ip lockbench")
		return errors.Join(err, deleteErr)
	})
	return dropped.MatchString(strings.Join(listings, "")), err
}

func (n *nodes) nft(ctx context.Context, c *node, commands string) (string, error) {
	output, err := runInside(ctx, n.engine, c.id, []string{"nft", commands})
	if err != nil {
		return "", fmt.Errorf("run nft in %s: %w", c.spec.Name, err)
	}
	return string(output), nil
}
