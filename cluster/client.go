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
	routes := map[string]Addr{}
	complete := make(chan struct{})
	defer close(complete)

	for i, endpoint := range c.endpoints {
		route := link.Route{ID: i, Upstream: endpoint.Addr}
		if announcer, ok := c.service.(Announcer); ok && endpoint.Node.Announces {
			route.FilterReplies = func(replies io.Reader) io.Reader {
				<-complete
				return announcer.Readdress(replies, routes)
			}
		}
		addr, err := client.Listen(route)
		if err != nil {
			client.Close()
			return nil, err
		}
		if c.nodes != nil {
			routes[c.Announced(i).String()] = addr
		} else {
			routes[endpoint.Addr] = addr
		}
		if !endpoint.Node.Hidden {
			client.Endpoints = append(client.Endpoints, addr.String())
		}
	}
	return client, nil
}
