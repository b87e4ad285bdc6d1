package aether_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
)

type Position struct {
	X, Y, Z float64 `net:"step=0.001"`
}

type Controls struct {
	X, Z float64 `net:"min=-1,max=1,bits=8"`
	Fire bool    `net:"press"`
}

type Bullet struct{ TicksLeft uint8 }

// play runs a server and a client in one process for a second, each set up by the same function.
func play(setup func(app *aether.App, net *aether.Plugin)) {
	config := aether.Config{Transports: []transport.Transport{local.New()}, ClientID: 7}
	playOn(setup, aether.NewServer(config), aether.NewClient(config))
}

func playOn(setup func(app *aether.App, net *aether.Plugin), sides ...*aether.Plugin) {
	var apps []*aether.App
	for _, net := range sides {
		world := ecs.NewWorld()
		app := aether.NewApp(&world)
		defer app.Close()
		app.AddPlugin(net)
		setup(app, net)
		apps = append(apps, app)
	}
	for range 60 {
		for _, app := range apps {
			if err := app.Update(time.Second / 60); err != nil {
				log.Fatal(err)
			}
		}
	}
}

func ExampleReplicate() {
	type Position struct {
		X, Y float64 `net:"step=0.001"`
	}
	play(func(_ *aether.App, net *aether.Plugin) {
		position := aether.Replicate[Position](net)
		net.OnSpawn(func(e ecs.Entity) { fmt.Println("a rock at", *position.Get(e)) })

		if net.IsServer() {
			rock := net.Spawn(position.ID())
			position.Get(rock).X = 1.23456
		}
	})
	// Output: a rock at {1.235 0}
}

func ExampleMessage() {
	type Chat struct {
		Text string `net:"maxlen=200"`
	}
	play(func(_ *aether.App, net *aether.Plugin) {
		chat := aether.Message[Chat](net, aether.ReliableOrdered)
		chat.OnServer(func(from *aether.Client, message Chat) {
			if err := chat.Broadcast(message); err != nil {
				log.Print(err)
			}
		})
		chat.OnClient(func(message Chat) { fmt.Println(message.Text) })
		net.OnSynced(func() {
			if err := chat.Send(Chat{Text: "hello"}); err != nil {
				log.Print(err)
			}
		})
	})
	// Output: hello
}

func ExampleJoin() {
	type Profile struct {
		Name string `net:"maxlen=24"`
	}
	play(func(_ *aether.App, net *aether.Plugin) {
		join := aether.Join[Profile](net)
		join.Set(Profile{Name: "Ann"})
		join.Check(func(_ *aether.Client, profile Profile) error {
			if profile.Name == "" {
				return errors.New("give a name")
			}
			return nil
		})
		net.OnJoin(func(player *aether.Client) { fmt.Println(join.Of(player).Name, "has joined") })
	})
	// Output: Ann has joined
}

func ExampleInput() {
	type Controls struct {
		Run  float64 `net:"min=-1,max=1,bits=8"`
		Jump bool    `net:"press"`
	}
	play(func(app *aether.App, net *aether.Plugin) {
		position := aether.Replicate[Position](net)
		controls := aether.Input[Controls](net)
		net.AddPredictedFunc(func(*ecs.World) {
			position.Each(func(e ecs.Entity, p *Position) {
				input := controls.For(e)
				p.X += input.Run * 5 * app.Step().Seconds()
				if input.Jump {
					p.Y++
					fmt.Println("a jump on the", net.Role())
				}
			})
		})
		net.OnJoin(func(player *aether.Client) { player.Spawn(position.ID()) })
		net.OnSynced(func() { controls.Set(Controls{Run: 1, Jump: true}) })
	})
	// Output:
	// a jump on the client
	// a jump on the server
}

func ExamplePlugin_SpawnPredicted() {
	type Muzzle struct{ At Position }
	play(func(_ *aether.App, net *aether.Plugin) {
		position, bullet := aether.Replicate[Position](net), aether.Replicate[Bullet](net)
		controls := aether.Input[Controls](net)
		flash := aether.Effect[Muzzle](net)
		flash.OnPlay(func(m Muzzle) { fmt.Println("a flash at", m.At) })

		net.AddPredictedFunc(func(*ecs.World) {
			position.Each(func(e ecs.Entity, p *Position) {
				// A player's input drives all that the player owns, bullets too.
				if from := *p; controls.For(e).Fire && bullet.Get(e) == nil {
					net.SpawnPredicted(e, 0, func(shot ecs.Entity) { *position.Get(shot) = from }, position.ID(), bullet.ID())
					_ = flash.Play(e, Muzzle{At: from})
				}
			})
		})
		net.OnJoin(func(player *aether.Client) { player.Spawn(position.ID()) })
		net.OnSynced(func() { controls.Set(Controls{Fire: true}) })
		bullet.OnAdd(func(ecs.Entity) { fmt.Println("one bullet") })
	})
	// Output:
	// a flash at {0 0 0}
	// one bullet
}

func ExampleComponent_Visual() {
	play(func(app *aether.App, net *aether.Plugin) {
		position := aether.Replicate[Position](net)
		net.OnJoin(func(player *aether.Client) { position.Get(player.Spawn(position.ID())).X = 4 })
		var last Position
		draw := func(at Position) {
			if net.HasPlayer() && at != last {
				last = at
				fmt.Println("drawn at", at)
			}
		}
		drawable := ecs.All(position.ID()).Without(ecs.ComponentID[components.Disabled](app.World()))
		app.AddFunc(aether.Update, func(world *ecs.World) {
			for query := world.Query(&drawable); query.Next(); {
				at, _ := position.Visual(query.Entity())
				draw(at)
			}
		})
	})
	// Output: drawn at {4 0 0}
}

func ExampleComponent_SeenBy() {
	type Trigger struct {
		Target ecs.Entity
		AimX   float64 `net:"step=0.001"`
		Fire   bool    `net:"press"`
	}
	play(func(app *aether.App, net *aether.Plugin) {
		position, trigger := aether.Replicate[Position](net), aether.Input[Trigger](net)
		var target ecs.Entity
		net.OnSpawn(func(e ecs.Entity) {
			if !net.Owns(e) {
				target = e
			}
		})
		net.OnJoin(func(player *aether.Client) {
			player.Spawn(position.ID())
			target = net.Spawn(position.ID())
		})
		app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
			if at := position.Get(target); at != nil && net.IsServer() {
				at.X++
			} else if at != nil {
				trigger.Set(Trigger{Target: target, AimX: at.X + 1, Fire: app.Tick() == 40})
			}
			position.Each(func(shooter ecs.Entity, _ *Position) {
				if shot := trigger.For(shooter); shot.Fire && net.IsServer() {
					seen, visible := position.SeenBy(shooter, shot.Target)
					hit := visible && seen.X > shot.AimX-0.5 && seen.X < shot.AimX+0.5
					fmt.Println("hit:", hit, "and it has moved on:", position.Get(shot.Target).X > seen.X+5)
				}
			})
		})
	})
	// Output: hit: true and it has moved on: true
}

func ExampleComponent_Locate() {
	play(func(_ *aether.App, net *aether.Plugin) {
		position := aether.Replicate[Position](net)
		position.Locate(aether.Interest{Low: 200}, func(p *Position) components.Vec3 {
			return components.Vec3{X: p.X, Y: p.Y}
		})
		net.OnJoin(func(player *aether.Client) {
			player.Spawn(position.ID())
			for _, x := range []float64{150, 500} {
				position.Get(net.Spawn(position.ID())).X = x
			}
		})
		net.OnSpawn(func(e ecs.Entity) { fmt.Println("in view:", position.Get(e).X) })
	})
	// Output:
	// in view: 0
	// in view: 150
}

func ExampleComponent_Writable() {
	play(func(_ *aether.App, net *aether.Plugin) {
		position := aether.Replicate[Position](net)
		position.Writable(func(_ *aether.Client, _ ecs.Entity, p *Position) bool {
			p.Y = min(p.Y, 2)
			fmt.Println("the hand is at", *p)
			return true
		})
		net.OnJoin(func(player *aether.Client) {
			hand := player.Spawn(position.ID())
			aether.Set(net, hand, components.Authority{Client: player.ID()})
		})
		net.OnSpawn(func(hand ecs.Entity) { position.Get(hand).Y = 9 })
	})
	// Output: the hand is at {0 2 0}
}

func ExampleSet() {
	const red, blue = 1, 2
	play(func(_ *aether.App, net *aether.Plugin) {
		position := aether.Replicate[Position](net)
		net.OnJoin(func(player *aether.Client) { player.JoinRoom(red) })
		if net.IsServer() {
			for _, team := range []uint32{red, blue} {
				flag := net.Spawn()
				aether.Set(net, flag, Position{X: float64(team)})
				aether.Set(net, flag, components.Relevance{Room: team})
			}
		}
		net.OnSpawn(func(e ecs.Entity) { fmt.Println("the flag of team", position.Get(e).X) })
	})
	// Output: the flag of team 1
}

func ExampleReplicateResource() {
	type Score struct{ Red, Blue int }
	play(func(_ *aether.App, net *aether.Plugin) {
		score := aether.ReplicateResource[Score](net)
		if net.IsServer() {
			score.Set(Score{Red: 3})
		}
		// A client's Get is nil until the first state arrives.
		net.OnSynced(func() { fmt.Println(*score.Get()) })
	})
	// Output: {3 0}
}

func ExampleRollback() {
	type Cooldown struct{ Ticks int }
	play(func(_ *aether.App, net *aether.Plugin) {
		controls, cooldown := aether.Input[Controls](net), aether.Rollback[Cooldown](net)
		net.OnJoin(func(player *aether.Client) { player.Spawn(cooldown.ID()) })
		net.OnOwnership(func(e ecs.Entity, owned bool) {
			if owned && !net.IsServer() {
				aether.Set(net, e, Cooldown{})
			}
		})
		net.AddPredictedFunc(func(*ecs.World) {
			cooldown.Each(func(e ecs.Entity, c *Cooldown) {
				if c.Ticks--; c.Ticks <= 0 && controls.For(e).Fire {
					c.Ticks = 120
					fmt.Println("a shot on the", net.Role())
				}
			})
		})
		controls.Sample(func(input *Controls) { input.Fire = net.Synced() })
	})
	// Output:
	// a shot on the client
	// a shot on the server
}

func ExamplePlugin_ChangeLevel() {
	play(func(app *aether.App, net *aether.Plugin) {
		position := aether.Replicate[Position](net)
		load := func(level string) {
			app.World().Batch().RemoveEntities(ecs.All(position.ID()))
			if err := net.ChangeLevel(level); err != nil {
				app.Stop(err)
			}
		}
		if net.IsServer() {
			load("lobby")
		}
		net.OnReady(func(player *aether.Client) { player.Spawn(position.ID()) })
		net.OnLevel(func(level string) { fmt.Println("loading the", level) })
		net.OnSpawn(func(ecs.Entity) { fmt.Println("a body in the", net.Level()) })
		app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
			if net.IsServer() && app.Tick() == 30 {
				load("cave")
			}
		})
	})
	// Output:
	// loading the lobby
	// a body in the lobby
	// loading the cave
	// a body in the cave
}

func ExampleClient_Kick() {
	play(func(_ *aether.App, net *aether.Plugin) {
		net.OnReady(func(player *aether.Client) { player.Kick("the match is private") })
		net.OnState(func(state aether.State, reason aether.Reason) {
			if state == aether.Disconnected && reason.Cause == aether.CauseKicked {
				fmt.Println(reason.Text)
			}
		})
	})
	// Output: the match is private
}

// A server and a client over QUIC, each in its own loop.
func Example() {
	start := func(net *aether.Plugin) *aether.App {
		world := ecs.NewWorld()
		app := aether.NewApp(&world)
		app.AddPlugin(net)
		position := aether.Replicate[Position](net)
		net.OnJoin(func(player *aether.Client) { position.Get(player.Spawn(position.ID())).X = 4 })
		net.OnSpawn(func(e ecs.Entity) { fmt.Println("spawned at", position.Get(e).X) })
		net.OnSynced(func() { app.Stop(nil) })
		if err := app.Start(); err != nil {
			log.Fatal(err)
		}
		return app
	}
	net := aether.NewServer(aether.Config{BindAddr: "127.0.0.1:0"})
	server := start(net)
	client := start(aether.NewClient(aether.Config{ServerAddr: net.Addr()}))

	ctx, stop := context.WithTimeout(context.Background(), 30*time.Second)
	served := make(chan error)
	go func() { served <- server.Run(ctx) }()
	played := client.Run(ctx)
	stop()
	if err := errors.Join(played, <-served); err != nil {
		log.Print(err)
	}
	// Output: spawned at 4
}

// engineGame has the Update that Ebitengine calls on a game.
type engineGame struct {
	app  *aether.App
	last time.Time
}

func (g *engineGame) Update() error {
	now := time.Now()
	dt := now.Sub(g.last)
	g.last = now
	return g.app.Update(dt)
}

func ExampleNewSinglePlayer() {
	world := ecs.NewWorld()
	app := aether.NewApp(&world)
	net := aether.NewSinglePlayer(aether.Config{})
	app.AddPlugin(net)
	defer app.Close()
	net.OnState(func(state aether.State, _ aether.Reason) { fmt.Println(state) })

	game := &engineGame{app: app, last: time.Now()}
	if err := game.Update(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Connecting
	// Handshaking
	// Connected
}
