package sql

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"testing"

	"lockbench/cluster"
	"lockbench/internal/recipetest"
	"lockbench/internal/testbed"
	"lockbench/lock"
)

// withTLS is a service that also offers TLS.
type withTLS struct {
	cluster.Service
	pem   string
	flags []string
}

func (s withTLS) Launch(at cluster.Placement) (cluster.Launch, error) {
	launch, err := s.Service.Launch(at)
	launch.Files["tls.pem"] = s.pem
	for _, flag := range s.flags {
		launch.Command = append(launch.Command, strings.ReplaceAll(flag, "PEM", path.Join(at.Dir, "tls.pem")))
	}
	return launch, err
}

func TestCredentialsAndTLSAreHonoured(t *testing.T) {
	flags := map[*dialect][]string{
		postgres: {"--ssl=on", "--ssl_cert_file=PEM", "--ssl_key_file=PEM"},
		mySQL:    {"--ssl-cert=PEM", "--ssl-key=PEM"},
	}
	eachDatabase(t, func(t *testing.T, db database) {
		pem, trust := recipetest.Certificate(t)
		c := testbed.Start(t, withTLS{db.service, pem, flags[db.dialect]}, testbed.Local, cluster.Options{})
		r := recipetest.New(t, c, db.named, recipetest.LongLease)
		r.Config.TLS = trust
		r.Excludes(2, 5)
		_, err := db.service.Counters(t.Context(), r.Endpoint())
		must(t, err)

		stranger, guesser, elsewhere, otherName := r, r, r, *trust
		otherName.ServerName = "other.invalid"
		stranger.Config.TLS, guesser.Config.Password, elsewhere.Config.Database = &otherName, "hunter2", "no/such"
		for want, r := range map[string]recipetest.Rig{"certificate": stranger, "password": guesser, "no/such": elsewhere} {
			_, opening := db.named(t.Context(), r.Config)
			_, asking := db.service.Status(t.Context(), r.Endpoint())
			for _, err := range []error{opening, asking} {
				if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "hunter2") {
					t.Errorf("got %v, want a word on the %s", err, want)
				}
			}
		}
	})
}

func TestSweepTakesOnlyItsPrefix(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db database) {
		c := db.start(t)
		ours := recipetest.New(t, c, db.row, recipetest.LongLease)
		theirs := ours
		theirs.Config.Prefix += "0"
		ours.Take(ours.Open(), "a")
		theirs.Take(theirs.Open(), "a")

		sweeper := db.service.(cluster.Sweeper)
		if sweeper.Sweep(t.Context(), ours.Endpoint(), "") == nil {
			t.Error("an empty prefix was swept")
		}
		must(t, sweeper.Sweep(t.Context(), ours.Endpoint(), ours.Config.Prefix))
		ours.Pass(ours.Open(), "a")
		if _, err := theirs.Open().Acquire(t.Context(), "a"); !errors.Is(err, lock.ErrBusy) {
			t.Errorf("asking for a key held under another prefix gave %v", err)
		}
	})
}
