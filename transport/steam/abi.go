package steam

import (
	"bytes"
	"net/netip"
	"strings"
)

// This file is the flat C API's types and numbers, as they are on the 64-bit, little-endian desktops.

// handle names a connection, a listening socket or a poll group. Zero is none.
type handle uint32

const (
	stateConnecting   = 1
	stateFindingRoute = 2
	stateConnected    = 3

	resultOK            = 1
	resultLimitExceeded = 25

	sendNow      = 1 // without Nagle's delay
	sendReliable = 8

	optionSendRateMin      = 10
	optionSendRateMax      = 11
	optionAllowWithoutAuth = 23
	optionConnectTimeout   = 24
	optionIdleTimeout      = 25
	optionStatusCallback   = 201
	typeInt32              = 1
	typePointer            = 5

	identitySteamID     = 16
	flagUnauthenticated = 1

	// A game's own reasons for closing start at endGame.
	endGame          = 1000
	endRemoteTimeout = 4001
	endBadCrypt      = 4002
	endBadCert       = 4003
	endTimeout       = 5003
	maxEndText       = 127

	initNoSteam = 2
)

// option is SteamNetworkingConfigValue_t.
type option struct {
	name, kind int32
	value      uint64
}

// ipAddr is SteamNetworkingIPAddr.
type ipAddr struct {
	ip   [16]byte
	port uint16
}

func toIPAddr(a netip.AddrPort) *ipAddr { return &ipAddr{a.Addr().As16(), a.Port()} }

func (a ipAddr) addrPort() netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom16(a.ip).Unmap(), a.port)
}

// identity is SteamNetworkingIdentity.
type identity struct {
	kind, size int32
	steamID    uint64
	_          [120]byte
}

// connectionInfo is SteamNetConnectionInfo_t.
type connectionInfo struct {
	peer     identity
	_        int64
	listener handle
	remote   ipAddr
	_        [10]byte
	state    int32
	end      int32
	endText  [128]byte
	_        [128]byte
	flags    int32
	_        [63]uint32
}

// status is SteamNetConnectionRealTimeStatus_t.
type status struct {
	_                 int32
	pingMilliseconds  int32
	_                 [7]int32
	pendingUnreliable int32
	_                 [10]int64
}

// message is the start of SteamNetworkingMessage_t, which the library owns.
type message struct {
	data       *byte
	size       int32
	connection handle
}

// errorText is SteamNetworkingErrMsg.
type errorText [1024]byte

func text(terminated []byte) string {
	before, _, _ := bytes.Cut(terminated, []byte{0})
	return strings.ToValidUTF8(string(before), "")
}

// sockets holds the functions of ISteamNetworkingSockets. Each takes the interface first.
type sockets struct {
	listenByAddress  func(self uintptr, local *ipAddr, count int32, options *option) handle
	listenByID       func(self uintptr, port, count int32, options *option) handle
	connectByAddress func(self uintptr, remote *ipAddr, count int32, options *option) handle
	connectByID      func(self uintptr, remote *identity, port, count int32, options *option) handle
	accept           func(self uintptr, connection handle) int32
	closeConnection  func(self uintptr, connection handle, reason int32, text string, linger bool) bool
	closeListener    func(self uintptr, listener handle) bool
	send             func(self uintptr, connection handle, data *byte, size uint32, flags int32, number *int64) int32
	info             func(self uintptr, connection handle, info *connectionInfo) bool
	status           func(self uintptr, connection handle, status *status, lanes int32, laneStatus uintptr) int32
	identity         func(self uintptr, own *identity) bool
	newPollGroup     func(self uintptr) handle
	setPollGroup     func(self uintptr, connection, group handle) bool
	receive          func(self uintptr, group handle, messages **message, most int32) int32
	runCallbacks     func(self uintptr)
	release          func(*message)
}

// symbols gives each function's exported name.
func (s *sockets) symbols() map[string]any {
	const prefix = "SteamAPI_ISteamNetworkingSockets_"
	return map[string]any{
		prefix + "CreateListenSocketIP":             &s.listenByAddress,
		prefix + "CreateListenSocketP2P":            &s.listenByID,
		prefix + "ConnectByIPAddress":               &s.connectByAddress,
		prefix + "ConnectP2P":                       &s.connectByID,
		prefix + "AcceptConnection":                 &s.accept,
		prefix + "CloseConnection":                  &s.closeConnection,
		prefix + "CloseListenSocket":                &s.closeListener,
		prefix + "SendMessageToConnection":          &s.send,
		prefix + "GetConnectionInfo":                &s.info,
		prefix + "GetConnectionRealTimeStatus":      &s.status,
		prefix + "GetIdentity":                      &s.identity,
		prefix + "CreatePollGroup":                  &s.newPollGroup,
		prefix + "SetConnectionPollGroup":           &s.setPollGroup,
		prefix + "ReceiveMessagesOnPollGroup":       &s.receive,
		prefix + "RunCallbacks":                     &s.runCallbacks,
		"SteamAPI_SteamNetworkingMessage_t_Release": &s.release,
	}
}
