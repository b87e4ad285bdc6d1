package voice_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
	"github.com/aethernet-go/aether/voice"
	"github.com/aethernet-go/aether/voice/internal/speech"
	"github.com/aethernet-go/aether/voice/opus"
)

// setup is the game's own, on every side. Players stand in a row.
func setup(net *aether.Plugin) (*aether.App, *voice.Chat) {
	world := ecs.NewWorld()
	app := aether.NewApp(&world)
	app.AddPlugin(net)
	transform := aether.Replicate[components.Transform](net)
	net.OnJoin(func(player *aether.Client) {
		transform.Get(player.Spawn(transform.ID())).Position.X = float64(player.ID())
	})

	chat := voice.New(net, voice.Config{Codec: opus.Codec{}})
	app.AddPlugin(chat)
	return app, chat
}

// onAudio is what a native game calls from its audio device, at 48 kHz.
func onAudio(chat *voice.Chat, microphone, loudspeakers []float32) error {
	return errors.Join(chat.Capture(microphone), chat.Mix(loudspeakers))
}

func Example() {
	network := []transport.Transport{local.New()}
	hostApp, host := setup(aether.NewHost(aether.Config{Transports: network, BindAddr: "match", ClientID: 1}))
	guestApp, guest := setup(aether.NewClient(aether.Config{Transports: network, ServerAddr: "match", ClientID: 2}))
	defer hostApp.Close()
	defer guestApp.Close()

	host.Talk(true)
	const step = 20 * time.Millisecond
	microphone, heard := speech.Tone(400, 0.5, step), make([]float32, 2*voice.FrameSamples)
	for range 50 {
		err := errors.Join(hostApp.Update(step), guestApp.Update(step), onAudio(host, microphone, heard), onAudio(guest, microphone, heard))
		if err != nil {
			log.Fatal(err)
		}
	}

	var left, right float32
	for i := 0; i < len(heard); i += 2 {
		left, right = max(left, heard[i]), max(right, heard[i+1])
	}
	fmt.Println("the host is speaking:", guest.Speaking(1))
	fmt.Println("from the guest's left:", left > 2*right)
	// Output:
	// the host is speaking: true
	// from the guest's left: true
}

func ExampleChat_Voices() {
	app, chat := setup(aether.NewSinglePlayer(aether.Config{}))
	defer app.Close()
	playAt := func(id aether.ClientID, at components.Vec3, pcm []float32) { fmt.Println(id, at, len(pcm)) }
	playFlat := func(id aether.ClientID, pcm []float32) { fmt.Println(id, len(pcm)) }

	err := chat.Voices(480, func(speaker voice.Speaker, pcm []float32) {
		if speaker.Located && speaker.Channel == voice.Nearby {
			playAt(speaker.ID, speaker.Position, pcm)
		} else {
			playFlat(speaker.ID, pcm)
		}
	})
	fmt.Println(err)
	// Output: <nil>
}
