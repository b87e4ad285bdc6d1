package aether

// Required makes a server with Config.OlderSchemas refuse a client that lacks this type, or any of its fields.
func Required() Option { return Option{func(o *options) { o.required = true }} }

// Version returns this build's Config.Version.
func (p *Plugin) Version() uint64 { return p.settings.server.Version }

// Version returns the Config.Version of the player's build. It is the client's own word.
func (c *Client) Version() uint64 { return c.player.Version() }
