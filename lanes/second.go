package lanes

import (
	"context"
	"os"

	"lockbench/rig"
)

// secondSite has servers of its own for the waves that hit servers. An outage is mostly
// waiting, and would keep every other lane idle meanwhile.
type secondSite struct {
	dir  string
	site *rig.Site // nil until it is needed
}

// HasSecondSite says that scripts which hit servers do not disturb the rest.
func (l *Lanes) HasSecondSite() bool { return l.second != nil }

// siteToHit needs l.outage.
func (l *Lanes) siteToHit(ctx context.Context) (*rig.Site, error) {
	switch {
	case l.second == nil:
		return l.site, nil
	case l.second.site != nil:
		return l.second.site, nil
	}
	if err := os.MkdirAll(l.second.dir, 0o755); err != nil {
		return nil, err
	}
	site, err := l.site.Open(ctx, l.second.dir, l.needs)
	if err != nil {
		_ = site.Close() // the first error is the one to tell
		return nil, err
	}
	l.second.site = site
	l.watch(site.Cluster.Died())
	return site, nil
}

func (s *secondSite) close() error {
	if s == nil || s.site == nil {
		return nil
	}
	return s.site.Close()
}
