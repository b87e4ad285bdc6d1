package aether

// Role is what a plugin does in a match.
type Role uint8

// The roles.
const (
	RoleServer Role = iota
	RoleClient
	// RoleHost is a server with a local player.
	RoleHost
	// RoleSinglePlayer is a host that listens on nothing.
	RoleSinglePlayer
)

// String returns the role in lower case.
func (r Role) String() string {
	return [...]string{"server", "client", "host", "single player", "unknown"}[min(r, RoleSinglePlayer+1)]
}

// Role returns the plugin's role.
func (p *Plugin) Role() Role { return p.role }

// IsServer reports whether this world is the authoritative one: a server's, a host's or a single player's.
func (p *Plugin) IsServer() bool { return p.role != RoleClient }

// HasPlayer reports whether somebody plays here: on any role but a dedicated server.
func (p *Plugin) HasPlayer() bool { return p.role != RoleServer }
