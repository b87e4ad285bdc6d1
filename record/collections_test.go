package record_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/record"
)

// Shop is large enough for its changes to be written as patches.
type Shop struct {
	Prices  map[string]int32
	Shelves map[int16][]uint16
	Ledger  []Item
	Sign    string
}

// shopAt returns the shop of a tick. Each differs a little from the last.
func shopAt(tick int) Shop {
	s := Shop{Prices: map[string]int32{}, Shelves: map[int16][]uint16{}, Sign: fmt.Sprintf("open since tick %d, and for as long as the stock lasts", tick/7)}
	for i := range 30 {
		s.Prices[fmt.Sprint("ware ", i+tick/3)] = int32(i + tick/3)
		s.Shelves[int16(i-15)] = []uint16{uint16(i), 900}
		s.Ledger = append(s.Ledger, Item{Weight: float64(i), Label: fmt.Sprint("entry ", i)})
	}
	s.Shelves[0][1], s.Ledger = uint16(tick), slices.Delete(s.Ledger, tick%30, tick%30+1)
	return s
}

type shopGame struct {
	*game
	shop *aether.Component[Shop]
}

func setupShop(app *aether.App, net *aether.Plugin) shopGame {
	return shopGame{setup(app, net), aether.Replicate[Shop](net)}
}

const shopTicks = 40

func filmShop(t *testing.T) []byte {
	g := side(t, aether.RoleServer, setupShop)
	var file bytes.Buffer
	recorder, err := record.Start(g.net, &file, record.Config{})
	require.NoError(t, err)
	for e, tick := g.spawn(), 1; tick <= shopTicks; tick++ {
		aether.Set(g.net, e, shopAt(tick))
		g.step(t)
	}
	require.NoError(t, recorder.Close())
	return file.Bytes()
}

func TestTheCollectionsOfEveryVersionStillPlay(t *testing.T) {
	files := [][]byte{filmShop(t)}
	if path := filepath.Join("testdata", fmt.Sprintf("v%d-collections.aerec", record.Version)); *keep {
		require.NoFileExists(t, path, "what a release wrote is never replaced")
		require.NoError(t, os.WriteFile(path, files[0], 0o600))
	}
	for version := 3; version <= record.Version; version++ {
		files = append(files, read(t, fmt.Sprintf("v%d-collections.aerec", version)))
	}
	for _, file := range files {
		g := side(t, aether.RoleClient, setupShop)
		var shop ecs.Entity
		g.net.OnSpawn(func(e ecs.Entity) { shop = e })
		player, err := record.Play(g.net, bytes.NewReader(file))
		require.NoError(t, err)
		for tick := 1; tick <= shopTicks; tick++ {
			g.step(t)
			require.Equal(t, shopAt(tick), *g.shop.Get(shop))
		}
		player.SeekTick(33)
		g.step(t)
		require.Equal(t, shopAt(33), *g.shop.Get(shop))
	}
}
