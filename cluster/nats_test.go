//go:build !js

package cluster_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/cluster"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// lockedNATS starts a server that admits one user, and returns its URL and that user's credentials file.
func lockedNATS(t *testing.T, jetStream bool) (url, credentials string) {
	operator, system, game, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	accounts := new(server.MemAccResolver)
	for _, key := range []nkeys.KeyPair{system, game} {
		account := jwt.NewAccountClaims(must(key.PublicKey()))
		if key == game {
			account.Limits.JetStreamLimits = jwt.JetStreamLimits{DiskStorage: -1, Streams: -1, Consumer: -1}
		}
		require.NoError(t, accounts.Store(account.Subject, must(account.Encode(operator))))
	}
	credentials = filepath.Join(t.TempDir(), "game.creds")
	require.NoError(t, os.WriteFile(credentials, must(jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(game)), must(user.Seed()))), 0o600))

	s := must(server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, NoLog: true, JetStream: jetStream, StoreDir: t.TempDir(),
		TrustedOperators: []*jwt.OperatorClaims{jwt.NewOperatorClaims(must(operator.PublicKey()))}, AccountResolver: accounts, SystemAccount: must(system.PublicKey())}))
	s.Start()
	t.Cleanup(s.Shutdown)
	require.True(t, s.ReadyForConnections(time.Minute))
	return s.ClientURL(), credentials
}

func TestVariablesPointToANATSThatAsksForCredentials(t *testing.T) {
	url, credentials := lockedNATS(t, true)
	config := cluster.Config{Kinds: verbs{}.kinds(), BindAddr: anyPort, Logger: slog.New(slog.DiscardHandler)}
	t.Setenv("AETHER_NATS_URL", url)
	_, err := cluster.Start(config)
	assert.ErrorContains(t, err, "AETHER_NATS_CREDS")

	t.Setenv("AETHER_NATS_CREDS", credentials)
	node, err := cluster.Start(config)
	require.NoError(t, err)
	_, err = node.Open(t.Context(), town)
	assert.NoError(t, err)
	assert.NoError(t, node.Close())

	config.NATSURL, config.NATSCreds = lockedNATS(t, false)
	_, err = cluster.Start(config)
	assert.ErrorContains(t, err, "JetStream on")
}

func TestManualsNATSConfigurationParses(t *testing.T) {
	file := filepath.Join(t.TempDir(), "nats.conf")
	require.NoError(t, os.WriteFile(file, regexp.MustCompile("server_name: [^`]*").Find(must(os.ReadFile("../docs/cluster.md"))), 0o600))
	options, err := server.ProcessConfigFile(file)
	require.NoError(t, err)
	assert.True(t, options.JetStream && len(options.Routes) == 3)
}
