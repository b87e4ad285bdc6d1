// Package steam carries a match over Steam Networking Sockets, by Steam ID or by address. It needs no cgo: it
// loads the library that the game ships, which is Steamworks or Valve's open GameNetworkingSockets.
//
// It has been run against GameNetworkingSockets, and not against Steam itself. See docs/steam.md.
package steam
