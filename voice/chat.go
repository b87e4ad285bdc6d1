package voice

import (
	"errors"
	"fmt"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

// Channel says who a player speaks to: those Nearby, or at any distance those
// in the room of that number, which is a team or a radio channel. See aether.Client.JoinRoom.
type Channel uint32

// Nearby is proximity chat.
const Nearby Channel = 0

// ErrNoCodec is audio given to, or asked of, a Chat without a codec.
var ErrNoCodec = errors.New("voice: there is no codec; set Config.Codec to opus.Codec{}")

// Chat is the voice plugin, for every role. Add it after the network's plugin.
//
// Capture, Mix, Voices, Talk, SetMode, SetChannel, SetListener, Speaking and Stats are safe on
// any goroutine, such as an audio device's. The rest are for the app's own.
type Chat struct {
	net    *aether.Plugin
	config Config
	err    error
	built  bool

	frames      *aether.Messages[[]byte]
	acoustics   *aether.Messages[voiceAcoustics]
	preferences *aether.Messages[voicePreferences]
	rules       *aether.PlayerValues[voiceRules]
	progress    *aether.PlayerValues[voiceProgress]

	bodies     bodies
	relay      relay
	microphone microphone
	hearing    hearing
	mixer      mixer
	ignored    ignored
}

// New registers voice with the network's plugin, as every side of a match must.
// A mistake in the config comes back from Err, and from the app's Start, Update and Run.
func New(net *aether.Plugin, config Config) *Chat {
	c := &Chat{net: net, config: config}
	c.frames = aether.Bytes(net, "voice", aether.Unreliable)
	c.acoustics = aether.Message[voiceAcoustics](net, aether.ReliableOrdered)
	c.preferences = aether.Message[voicePreferences](net, aether.ReliableOrdered)
	c.rules, c.progress = aether.PerPlayer[voiceRules](net), aether.PerPlayer[voiceProgress](net)
	if c.err = c.config.resolve(net.Logger()); c.err != nil {
		return c
	}
	c.microphone.init(&c.config)
	c.hearing.init(&c.config)
	if config.Codec != nil && net.HasPlayer() {
		encoder, err := config.Codec.NewEncoder(c.config.Bitrate)
		if c.microphone.encoder = encoder; err != nil {
			c.err = fmt.Errorf("voice: Config.Codec has no encoder: %w", err)
		}
	}
	return c
}

// Err returns the mistakes in the config.
func (c *Chat) Err() error { return c.err }

// Build is called by App.AddPlugin.
func (c *Chat) Build(app *aether.App) error {
	switch {
	case c.err != nil:
		return c.err
	case c.built:
		return errors.New("voice: the plugin was added twice; add it once")
	case c.net.App() != app:
		return errors.New("voice: the network's plugin is not in this app; add it first")
	}
	c.built = true
	c.bodies.init(app.World(), c.config.Pose)
	if c.net.HasPlayer() {
		c.frames.OnClient(c.receive)
		c.acoustics.OnClient(c.hearing.setAcoustics)
		c.net.OnState(c.changeState)
		app.AddFunc(aether.Update, c.play, aether.Named("voice.player"))
	}
	if c.net.IsServer() {
		c.relay.start(c)
		app.AddFunc(aether.Update, c.relay.forward, aether.Named("voice.relay"))
	}
	return nil
}

// play is the local player's frame.
func (c *Chat) play(*ecs.World) {
	c.sendPreferences()
	c.listen(c.microphone.flush(c.frames, c.net.State() == aether.Connected))
}

func (c *Chat) changeState(state aether.State, _ aether.Reason) {
	switch state {
	case aether.Connected:
		c.ignored.unsent = len(c.ignored.Muted)+len(c.ignored.Blocked) > 0 || c.ignored.unsent
	case aether.Disconnected:
		c.hearing.forget()
	}
}

// audible says why no audio can pass, if none can.
func (c *Chat) audible() error {
	switch {
	case c.err != nil:
		return c.err
	case !c.net.HasPlayer():
		return errNoPlayer
	case c.config.Codec == nil:
		return ErrNoCodec
	}
	return nil
}

var errNoPlayer = errors.New("voice: a dedicated server has no player; call this on a client or a host")
