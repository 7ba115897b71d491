package docker

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/moby/moby/api/types/container"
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

// joinNetwork gives a container the node's name, address and published port.
func (n *nodes) joinNetwork(c *node, options *client.ContainerCreateOptions) {
	port := network.MustParsePort(fmt.Sprintf("%d/tcp", c.inside.Port()))
	options.Config.Hostname = c.spec.Name
	options.Config.ExposedPorts = network.PortSet{port: {}}
	options.HostConfig.NetworkMode = container.NetworkMode(n.network)
	// A port chosen by the engine would change with each restart.
	published := network.PortBinding{HostIP: c.published.Addr(), HostPort: strconv.Itoa(int(c.published.Port()))}
	options.HostConfig.PortBindings = network.PortMap{port: {published}}
	options.NetworkingConfig = &network.NetworkingConfig{EndpointsConfig: map[string]*network.EndpointSettings{
		n.network: {IPAMConfig: &network.EndpointIPAMConfig{IPv4Address: c.inside.Addr()}},
	}}
}

// holdNetwork starts an idle container whose network the node will share. Faults
// on links are made there: the node's own container takes no command while it is
// paused, and would lose its network, with all rules, when it is killed.
func (n *nodes) holdNetwork(ctx context.Context, c *node, image string) (err error) {
	options := n.describe(image, "sleep", "infinity")
	options.HostConfig.CapAdd = []string{"NET_ADMIN", "NET_RAW"}
	n.joinNetwork(c, &options)
	c.holder, err = n.run(ctx, c, options)
	return err
}

// Partition has each receiver drop its senders' packets. The rules live in the
// containers' network namespaces, and so cannot outlast them.
func (n *nodes) Partition(ctx context.Context, edges []cluster.Edge) error {
	if !n.options.Linked() {
		return cluster.ErrNotPartitionable
	}
	senders := map[*node][]*node{}
	for _, edge := range edges {
		receiver := n.containers[edge.To]
		if senders[receiver] == nil {
			n.filtered = append(n.filtered, receiver)
		}
		senders[receiver] = append(senders[receiver], n.containers[edge.From])
	}
	return parallel.Each(n.filtered, func(i int) error {
		_, err := n.nft(ctx, n.filtered[i], inputRule("lockbench", 0, senders[n.filtered[i]], "counter drop"))
		return err
	})
}

// inputRule is the commands that make a table with one rule, for the senders' packets.
func inputRule(table string, priority int, senders []*node, rule string) string {
	var addrs []string
	for _, sender := range senders {
		addrs = append(addrs, sender.inside.Addr().String())
	}
	return fmt.Sprintf("add table ip %[1]s; add chain ip %[1]s input { type filter hook input priority %d; }; "+
		"add rule ip %[1]s input ip saddr { %[3]s } %s", table, priority, strings.Join(addrs, ", "), rule)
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
	output, err := runInside(ctx, n.engine, c.holder, []string{"nft", commands})
	if err != nil {
		return "", fmt.Errorf("run nft in %s: %w", c.spec.Name, err)
	}
	return string(output), nil
}
