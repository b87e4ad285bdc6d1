package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/aethernet-go/aether/auth"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/transport"
)

func tokenCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "token",
		Short: "Make keys and the tokens that admit players",
		Example: `  aether token keygen
  aether token sign --client 42 --ttl 4h > player.token
  aether token verify --client 42 < player.token`,
		// Without these cobra would answer a mistyped subcommand with help and success.
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(tokenKeygenCommand(), tokenSignCommand(), tokenVerifyCommand())
	return command
}

func tokenKeygenCommand() *cobra.Command {
	var name string
	command := &cobra.Command{
		Use:   "keygen",
		Short: "Write a new key pair; no file is ever overwritten",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if name == "" {
				return errors.New("--out is empty; give a name for the key files")
			}
			_, key, err := auth.GenerateKey()
			if err != nil {
				return err
			}
			if err := auth.WriteKeyPair(key, name+".key", name+".pub"); err != nil {
				return err
			}
			_, err = fmt.Fprintf(command.OutOrStdout(),
				"%[1]s.key signs tokens. Keep it secret.\n%[1]s.pub checks them. Give it to your game servers.\n", name)
			return err
		},
	}
	command.Flags().StringVar(&name, "out", "aether", "write `NAME`.key and NAME.pub")
	return command
}

func tokenSignCommand() *cobra.Command {
	var (
		keyPath, client, audience string
		lifetime                  time.Duration
	)
	command := &cobra.Command{
		Use:   "sign --client ID",
		Short: "Print a token for one client",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			id, err := tokenClient(client)
			if err != nil {
				return err
			}
			if lifetime < time.Second {
				return fmt.Errorf("--ttl is %v; give 1s or more, such as 4h", lifetime)
			}
			key, err := auth.ReadPrivateKey(keyPath)
			if err != nil {
				return err
			}
			token, err := auth.Sign(key, auth.Claims{Client: id, Expires: time.Now().Add(lifetime), Audience: audience})
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "%s\n", token)
			return err
		},
	}
	command.Flags().StringVar(&keyPath, "key", "aether.key", "private key `file`")
	command.Flags().StringVar(&client, "client", "", "the client `ID` that the token admits")
	command.Flags().StringVar(&audience, "audience", "", "tie the token to servers with this audience")
	command.Flags().DurationVar(&lifetime, "ttl", 4*time.Hour, "how long the token works")
	return command
}

func tokenVerifyCommand() *cobra.Command {
	var (
		keyPaths         []string
		client, audience string
	)
	command := &cobra.Command{
		Use:   "verify --client ID [TOKEN]",
		Short: "Check a token, given or on standard input, as a server would",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			id, err := tokenClient(client)
			if err != nil {
				return err
			}
			keys, err := auth.ReadPublicKeys(keyPaths...)
			if err != nil {
				return err
			}
			authenticate, err := auth.NewAuthenticator(auth.Config{Keys: keys, Audience: audience})
			if err != nil {
				return err
			}
			var token []byte
			if len(args) == 1 {
				token = []byte(args[0])
			} else if token, err = io.ReadAll(io.LimitReader(command.InOrStdin(), 2*transport.MaxToken)); err != nil {
				return fmt.Errorf("read the token: %w", err)
			}
			if err := authenticate(command.Context(), transport.Credentials{Client: id, Token: bytes.TrimSpace(token)}); err != nil {
				return err
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "The token admits client %d.\n", id)
			return err
		},
	}
	command.Flags().StringArrayVar(&keyPaths, "key", []string{"aether.pub"}, "public key `file`; repeat it for several")
	command.Flags().StringVar(&client, "client", "", "the client `ID` that shows the token")
	command.Flags().StringVar(&audience, "audience", "", "the server's audience")
	return command
}

// tokenClient reads decimal only: a numeric flag would take 010 as octal and sign for client 8.
func tokenClient(text string) (netid.ClientID, error) {
	id, err := strconv.ParseUint(text, 10, 64)
	if err != nil || id == 0 {
		return 0, fmt.Errorf("--client is %q; give a decimal client ID of 1 or more, such as --client 42", text)
	}
	return netid.ClientID(id), nil
}
