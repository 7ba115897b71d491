package postgres

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"lockbench/cluster"
)

// manager does what Patroni or a cloud's control plane would. It promotes a standby
// that has lost its primary, and makes a new standby of that primary when it is back.
//
// It goes by the faults themselves and asks no server how it is. So it costs the
// servers nothing, and a busy machine causes no failover.
type manager struct {
	cluster.Control
	cluster *cluster.Cluster
	life    context.Context
	end     context.CancelFunc

	mu      sync.Mutex
	primary int
	down    [2]bool
	cut     bool
	// deposed says that the other node still has the data of a former primary.
	deposed bool
	// anchor is a session that keeps it running.
	anchor    *pgx.Conn
	promotion *time.Timer // nil unless one is due
	// failure is that of a promotion, to be told by the next call.
	failure error
}

// Supervise has nothing to do for a single server.
func (s Service) Supervise(c *cluster.Cluster, control cluster.Control) cluster.Control {
	if !s.Standby {
		return control
	}
	m := &manager{Control: control, cluster: c}
	m.life, m.end = context.WithCancel(context.Background())
	return m
}

func (m *manager) Pause(ctx context.Context, node int) error {
	return m.change(func() error {
		m.down[node] = true
		return m.Control.Pause(ctx, node)
	})
}

func (m *manager) Kill(ctx context.Context, node int) error {
	return m.change(func() error {
		m.down[node] = true
		return m.Control.Kill(ctx, node)
	})
}

func (m *manager) Partition(ctx context.Context, edges []cluster.Edge) error {
	return m.change(func() error {
		m.cut = len(edges) > 0
		defer m.beat(ctx)
		return m.Control.Partition(ctx, edges)
	})
}

func (m *manager) Slow(ctx context.Context, delay time.Duration) (delayed bool, err error) {
	err = m.change(func() (err error) {
		if delayed, err = m.Control.Slow(ctx, delay); delay > 0 {
			m.beat(ctx)
		}
		return err
	})
	return delayed, err
}

// beat gives a fault on the link some traffic to meet: under advisory locks there is
// none. If it fails, the fault may stay unconfirmed.
func (m *manager) beat(ctx context.Context) {
	if !m.down[m.primary] {
		_ = connected(ctx, m.cluster.Endpoint(m.primary), func(conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, "SELECT pg_logical_emit_message(true, 'lockbench', '')")
			return err
		})
	}
}

func (m *manager) Resume(ctx context.Context, node int) error {
	return m.change(func() error {
		if m.down[node] = false; m.isDeposed(node) {
			return m.replace(ctx, node)
		}
		return m.Control.Resume(ctx, node)
	})
}

func (m *manager) Restart(ctx context.Context, node int) error {
	return m.change(func() error {
		m.down[node] = false
		return m.start(ctx, node)
	})
}

func (m *manager) Heal(ctx context.Context) (blocked bool, err error) {
	err = m.change(func() (err error) {
		m.cut = false
		blocked, err = m.Control.Heal(ctx)
		if other := 1 - m.primary; err == nil && m.deposed && !m.down[other] {
			return m.replace(ctx, other)
		}
		return err
	})
	return blocked, err
}

func (m *manager) Close() error {
	m.end()
	return m.change(func() error {
		defer m.dropAnchor()
		return m.Control.Close()
	})
}

// change makes one, and then sets or clears the timer for a promotion.
func (m *manager) change(do func() error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	err := errors.Join(m.failure, do())
	m.failure = nil
	other := 1 - m.primary
	due := (m.down[m.primary] || m.cut) && !m.down[other] && !m.deposed && m.life.Err() == nil
	if !due && m.promotion != nil {
		m.promotion.Stop()
		m.promotion = nil
	} else if due && m.promotion == nil {
		var timer *time.Timer
		timer = time.AfterFunc(promoteAfter, func() {
			m.mu.Lock()
			defer m.mu.Unlock()
			if m.promotion == timer {
				m.promotion, m.failure = nil, m.promote()
			}
		})
		m.promotion = timer
	}
	return err
}

func (m *manager) promote() error {
	ctx, cancel := context.WithTimeout(m.life, time.Minute)
	defer cancel()
	old, heir := m.primary, m.cluster.Endpoint(1-m.primary)
	conn, err := connect(ctx, heir)
	if err != nil {
		return nil //nolint:nilerr // it is still starting, and the next change asks again
	}
	defer conn.Close(ctx)
	m.primary, m.deposed = 1-old, true
	if !m.down[old] {
		err = m.turnAway(ctx, m.cluster.Endpoint(old))
	}
	if err == nil {
		_, err = conn.Exec(ctx, "SELECT pg_promote()")
	}
	if err != nil && m.life.Err() == nil {
		return fmt.Errorf("promote %s: %w", heir.Node.Name, err)
	}
	return nil
}

// turnAway has a primary that is cut off admit no new session and go on with those that
// it has, as when its address has moved. A smart shutdown does that, until the last has ended.
func (m *manager) turnAway(ctx context.Context, at cluster.Endpoint) (err error) {
	if m.anchor, err = connect(ctx, at); err == nil {
		_, err = at.Host.Exec(ctx, []string{"sh", "-c", `kill -TERM "$SERVER_PID"`})
	}
	return err
}

func (m *manager) dropAnchor() {
	if m.anchor != nil {
		_ = m.anchor.PgConn().Conn().Close()
		m.anchor = nil
	}
}

func (m *manager) isDeposed(node int) bool { return m.deposed && node != m.primary }

func (m *manager) replace(ctx context.Context, node int) error {
	if err := m.Control.Kill(ctx, node); err != nil {
		return err
	}
	return m.start(ctx, node)
}

func (m *manager) start(ctx context.Context, node int) error {
	order := []string{"touch", goFile}
	if m.isDeposed(node) {
		order, m.deposed = []string{"touch", followFile, goFile}, false
		m.dropAnchor()
	}
	if err := m.Control.Restart(ctx, node); err != nil {
		return err
	}
	_, err := m.cluster.Endpoint(node).Host.Exec(ctx, order)
	return err
}
