//go:build !js

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/aethernet-go/aether/auth"
	"github.com/aethernet-go/aether/cluster"
	"github.com/aethernet-go/aether/transport/invite/hub"
)

func hubCommand() *cobra.Command {
	var config cluster.Config
	var keys []string
	var audience string
	var codes hub.Config
	var rooms, invites bool
	command := &cobra.Command{
		Use:   "hub",
		Short: "Give out invite codes and relay for home hosts, and find rooms on a cluster's nodes",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if len(keys) > 0 {
				public, err := auth.ReadPublicKeys(keys...)
				if err != nil {
					return err
				}
				if config.Authenticate, err = auth.NewAuthenticator(auth.Config{Keys: public, Audience: audience}); err != nil {
					return err
				}
			} else if audience != "" {
				return errors.New("--audience has no effect without --key; name the public key that checks tokens")
			}
			config.HubAddr = cmp.Or(config.HubAddr, os.Getenv("AETHER_HUB_ADDR"), "127.0.0.1:4400")
			config.AdminAddr = cmp.Or(config.AdminAddr, os.Getenv("AETHER_ADMIN_ADDR"), "127.0.0.1:4401")
			config.Logger = slog.New(slog.NewTextHandler(command.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
			if !rooms && !invites {
				return errors.New("--rooms=false with --invites=false leaves nothing to serve; drop one")
			}
			// Whoever reads the URLs may stop the hub at once. It has no rooms to drain.
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			if invites {
				server, err := startInvites(codes, config, rooms)
				if err != nil {
					return err
				}
				defer func() { _ = server.Close() }()
				if !rooms {
					return serveInvitesAlone(ctx, command.OutOrStdout(), server)
				}
				config.HubRoutes = server
			}
			node, err := cluster.Start(config)
			if err != nil {
				return err
			}
			status := node.Status()
			rows := [][2]string{{"AETHER_HUB_URL, for players", status.HubURL}, {"operator's page", status.AdminURL}, {"AETHER_NATS_URL, for nodes", status.NATSURL}}
			if len(keys) == 0 {
				_, _ = fmt.Fprintln(command.ErrOrStderr(), "There is no --key, so anyone can claim any player's ID and character.")
			}
			if err := printTable(command.OutOrStdout(), rows); err != nil {
				return errors.Join(err, node.Close())
			}
			return node.Run(ctx)
		},
	}
	flags := command.Flags()
	flags.StringVar(&config.HubAddr, "addr", "", "where players call, by TCP and UDP (AETHER_HUB_ADDR, or 127.0.0.1:4400)")
	flags.StringVar(&config.AdminAddr, "admin", "", "where the operator's page is (AETHER_ADMIN_ADDR, or 127.0.0.1:4401); other machines need AETHER_ADMIN_PASSWORD")
	flags.StringVar(&config.NATSURL, "nats", "", "the `URL`s of NATS (AETHER_NATS_URL); with none, one is embedded")
	flags.StringVar(&config.NATSCreds, "creds", "", "the credentials `file` for NATS (AETHER_NATS_CREDS)")
	flags.StringVar(&config.Dir, "dir", "", "the `folder` of the embedded NATS (AETHER_NATS_DIR, or aether-data)")
	flags.StringVar(&config.NATSAddr, "nats-addr", "", "the loopback address of the embedded NATS (127.0.0.1:4422)")
	flags.StringVar(&config.CertPath, "tls-cert", "", "serve HTTPS with this certificate `file` (AETHER_NET_CERT_PATH)")
	flags.StringVar(&config.KeyPath, "tls-key", "", "the certificate's key `file` (AETHER_NET_KEY_PATH)")
	flags.StringArrayVar(&keys, "key", nil, "take only tokens that this public key `file` checks; repeatable")
	flags.StringVar(&audience, "audience", "", "the audience that tokens must name")
	flags.StringArrayVar(&config.Origins, "origin", nil, "a page on another host that may call, such as https://game.example.com; repeatable")
	flags.Float64Var(&config.HubRate, "rate", 2, "calls a second from one player; an IP address gets ten times that")
	flags.BoolVar(&rooms, "rooms", true, "find rooms on a cluster; false needs no NATS")
	flags.BoolVar(&invites, "invites", true, "serve invite codes, their relay, and WebRTC's signalling, STUN and TURN")
	flags.StringVar(&codes.PublicHost, "udp-host", "", "the `host`, or host:port, at which players reach the UDP port, if not the one in the hub's URL")
	flags.IntVar(&codes.MaxHosts, "max-hosts", 1024, "hosts that may have an invite code at once")
	flags.IntVar(&codes.RelayRate, "relay-rate", 256_000, "bytes a second that are relayed for one guest, each way")
	flags.IntVar(&codes.TotalRelayRate, "total-relay-rate", 12_500_000, "bytes a second that are relayed in all")
	return command
}

// startInvites shares the cluster hub's settings, and if that is to run, its TCP port.
func startInvites(codes hub.Config, shared cluster.Config, mounted bool) (*hub.Hub, error) {
	codes.Addr, codes.Mounted, codes.Origins = shared.HubAddr, mounted, shared.Origins
	codes.Authenticate, codes.Logger = shared.Authenticate, shared.Logger
	codes.CertPath = cmp.Or(shared.CertPath, os.Getenv("AETHER_NET_CERT_PATH"))
	codes.KeyPath = cmp.Or(shared.KeyPath, os.Getenv("AETHER_NET_KEY_PATH"))
	return hub.Start(codes)
}

func serveInvitesAlone(ctx context.Context, out io.Writer, server *hub.Hub) error {
	if err := printTable(out, [][2]string{{"AETHER_HUB_URL, for players", server.URL()}}); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}
