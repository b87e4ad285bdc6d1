//go:build !js

package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/aethernet-go/aether/auth"
	"github.com/aethernet-go/aether/cluster"
)

func hubCommand() *cobra.Command {
	var config cluster.Config
	var keys []string
	var audience string
	command := &cobra.Command{
		Use:   "hub",
		Short: "Find rooms for players on a cluster's nodes, and show the operator both",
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
			node, err := cluster.Start(config)
			if err != nil {
				return err
			}
			status := node.Status()
			rows := [][2]string{{"hub, for lobbies", status.HubURL}, {"operator's page", status.AdminURL}, {"AETHER_NATS_URL, for nodes", status.NATSURL}}
			if len(keys) == 0 {
				_, _ = fmt.Fprintln(command.ErrOrStderr(), "There is no --key, so anyone can claim any player's ID and character.")
			}
			if err := printTable(command.OutOrStdout(), rows); err != nil {
				return errors.Join(err, node.Close())
			}
			return node.Run(command.Context())
		},
	}
	flags := command.Flags()
	flags.StringVar(&config.HubAddr, "addr", "", "where lobbies call (AETHER_HUB_ADDR, or 127.0.0.1:4400)")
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
	return command
}
