package cluster

import (
	"io"

	"lockbench/link"
)

// Client is one client's own path to every node. The IDs of the link's routes
// are the numbers of the nodes.
type Client struct {
	*link.Link
	// Endpoints take the place of the cluster's own.
	Endpoints []string
}

// Connect opens a link for one client. The caller closes it.
func (c *Cluster) Connect() (*Client, error) {
	client := &Client{Link: link.New()}
	announcer, readdress := c.service.(Announcer)
	readdress = readdress && c.topology.Announces()
	routes := map[Addr]Addr{}
	complete := make(chan struct{})
	defer close(complete)

	for i, endpoint := range c.endpoints {
		route := link.Route{ID: i, Upstream: endpoint.Addr}
		if readdress {
			route.FilterReplies = func(replies io.Reader) io.Reader {
				<-complete
				return announcer.Readdress(endpoint.Node, replies, routes)
			}
		}
		addr, err := client.Listen(route)
		if err != nil {
			client.Close()
			return nil, err
		}
		if readdress {
			routes[c.Announced(i)] = addr
		}
		if !endpoint.Node.Hidden {
			client.Endpoints = append(client.Endpoints, addr.String())
		}
	}
	return client, nil
}
