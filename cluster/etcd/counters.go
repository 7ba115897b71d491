package etcd

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"lockbench/cluster"
)

// Counters reads /metrics. A request is a gRPC message, so the start and end of
// a watch count, and a wake-up is an event sent to a watcher.
func (Service) Counters(ctx context.Context, at cluster.Endpoint) (cluster.Counters, error) {
	page := url.URL{Scheme: "http", Host: at.Addr, Path: "/metrics"}
	if at.TLS != nil {
		page.Scheme = "https"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, page.String(), nil)
	if err != nil {
		return cluster.Counters{}, err
	}
	response, err := (&http.Transport{TLSClientConfig: at.TLS, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return cluster.Counters{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return cluster.Counters{}, fmt.Errorf("%s answered %s", &page, response.Status)
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	if err != nil {
		return cluster.Counters{}, fmt.Errorf("read %s: %w", &page, err)
	}
	sum := func(name string) *uint64 {
		if families[name] == nil {
			return nil
		}
		var total uint64
		for _, series := range families[name].GetMetric() {
			total += uint64(series.GetCounter().GetValue())
		}
		return &total
	}
	return cluster.Counters{
		Requests: sum("grpc_server_msg_received_total"),
		Wakeups:  sum("etcd_debugging_mvcc_events_total"),
		Bytes:    sum("etcd_network_client_grpc_sent_bytes_total"),
	}, nil
}
