package auth_test

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"log"
	"time"

	"github.com/aethernet-go/aether/auth"
	"github.com/aethernet-go/aether/transport"
)

func ExampleNewAuthenticator() {
	public, private, err := auth.GenerateKey()
	if err != nil {
		log.Fatal(err)
	}

	// The login service holds the private key.
	token, err := auth.Sign(private, auth.Claims{Client: 42, Expires: time.Now().Add(time.Hour)})
	if err != nil {
		log.Fatal(err)
	}

	// A game server holds the public key, and runs this on each handshake.
	authenticate, err := auth.NewAuthenticator(auth.Config{Keys: []ed25519.PublicKey{public}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(authenticate(context.Background(), transport.Credentials{Client: 42, Token: token}))
	fmt.Println(authenticate(context.Background(), transport.Credentials{Client: 43, Token: token}))
	// Output:
	// <nil>
	// the token is not valid: it was issued for another client ID; connect with the ID that it names
}
