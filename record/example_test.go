package record_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/record"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// race is a game whose runners move a metre on each tick.
func race(role aether.Role, config aether.Config) (*aether.App, *aether.Plugin, *aether.Component[components.Transform]) {
	config.Transports = []transport.Transport{local.New()}
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.New(role, config)
	app.AddPlugin(net)
	transform := aether.Replicate[components.Transform](net)
	net.AddPredictedFunc(func(*ecs.World) {
		transform.Each(func(_ ecs.Entity, t *components.Transform) { t.Position.X++ })
	})
	return app, net, transform
}

func runRace(app *aether.App, transform *aether.Component[components.Transform]) ecs.Entity {
	e := app.World().NewEntity(ecs.ComponentID[components.NetworkEntity](app.World()), transform.ID())
	for range 120 {
		check(app.Update(app.Step()))
	}
	return e
}

func Example() {
	folder, err := os.MkdirTemp("", "")
	check(err)
	defer func() { check(os.RemoveAll(folder)) }()
	path := filepath.Join(folder, "match.aerec")

	app, net, transform := race(aether.RoleServer, aether.Config{})
	recorder, err := record.Create(net, path, record.Config{})
	check(err)
	runRace(app, transform)
	check(recorder.Close())
	app.Close()

	data, err := os.ReadFile(path)
	check(err)
	var runner ecs.Entity
	app, net, transform = race(aether.RoleClient, aether.Config{ManualConnect: true})
	defer app.Close()
	net.OnSpawn(func(e ecs.Entity) { runner = e })
	check(app.Start())
	player, err := record.Play(net, bytes.NewReader(data))
	check(err)
	player.SeekTick(60)
	check(player.SetSpeed(0.25))
	for range 3 {
		check(app.Update(time.Second / 60))
		visual, _ := transform.Visual(runner)
		fmt.Printf("%.2f\n", visual.Position.X)
	}
	// Output:
	// 60.00
	// 60.25
	// 60.50
}

func ExampleLoad() {
	var file bytes.Buffer
	app, net, transform := race(aether.RoleServer, aether.Config{})
	id := net.ID(runRace(app, transform))
	check(record.Save(net, &file))
	app.Close()

	app, net, transform = race(aether.RoleServer, aether.Config{})
	defer app.Close()
	check(app.Start())
	entities, err := record.Load(net, bytes.NewReader(file.Bytes()))
	check(err)
	check(app.Update(app.Step()))
	fmt.Println(app.Tick(), transform.Get(entities[id]).Position.X)
	// Output: 121 121
}

func ExampleSaveEntity() {
	app, net, transform := race(aether.RoleServer, aether.Config{})
	data, err := record.SaveEntity(net, runRace(app, transform))
	check(err)
	app.Close()

	// On another server, the runner's player comes and goes.
	saves, heroes := map[aether.ClientID][]byte{7: data}, map[aether.ClientID]ecs.Entity{}
	app, net, transform = race(aether.RoleHost, aether.Config{ClientID: 7})
	defer app.Close()
	net.OnJoin(func(c *aether.Client) {
		if data, returning := saves[c.ID()]; returning {
			hero, err := record.LoadEntity(net, data, c.ID())
			check(err)
			heroes[c.ID()] = hero
		}
	})
	net.OnLeave(func(c *aether.Client, _ aether.Reason) {
		data, err := record.SaveEntity(net, heroes[c.ID()])
		check(err)
		saves[c.ID()] = data
	})
	check(app.Update(app.Step()))
	fmt.Println(net.Owns(heroes[7]), transform.Get(heroes[7]).Position.X)
	// Output: true 121
}
