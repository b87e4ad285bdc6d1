package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cmd/aether/internal/track"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/record"
)

func runReplay(args ...string) (stdout, stderr string, err error) {
	var output, complaints strings.Builder
	command := rootCommand()
	command.SetArgs(append([]string{"replay"}, args...))
	command.SetOut(&output)
	command.SetErr(&complaints)
	err = command.Execute()
	return output.String(), complaints.String(), err
}

// recordRace records 40 ticks, 20 a second, of a runner, and of a post that stands until tick 30.
func recordRace(t *testing.T) string {
	type Aim struct{ X, Y float32 }
	type Badge struct {
		Name  string
		Rival ecs.Entity
		Laps  []uint8
		Times []struct{ Seconds float32 }
	}
	type Round int16
	type Cheer struct{ For ecs.Entity }
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewSinglePlayer(aether.Config{TickRate: 20, ClientID: 7})
	defer app.Close()
	app.AddPlugin(net)
	aether.Replicate[Aim](net)
	transform, badge := aether.Replicate[components.Transform](net), aether.Replicate[Badge](net)
	aether.ReplicateResource[Round](net).Set(-2)
	cheer := aether.Effect[Cheer](net)
	marker := ecs.ComponentID[components.NetworkEntity](&world)
	runner, post := world.NewEntity(marker, transform.ID()), world.NewEntity(marker, transform.ID(), badge.ID())
	*badge.Get(post) = Badge{"a \"post\"\n", runner, raceLaps, raceTimes}
	path := filepath.Join(t.TempDir(), "race.aerec")
	recorder, err := record.Create(net, path, record.Config{})
	require.NoError(t, err)
	for tick := 1; tick <= 40; tick++ {
		*transform.Get(runner) = components.Transform{Position: components.Vec3{X: float64(tick) / 8, Z: -1}, Rotation: components.Quat{Y: 1}}
		if tick == 30 {
			world.RemoveEntity(post)
		}
		if tick == 35 {
			require.NoError(t, cheer.Play(runner, Cheer{runner}))
		}
		require.NoError(t, app.Update(app.Step()))
	}
	require.NoError(t, recorder.Close())
	return path
}

// A component cannot keep these from the collector.
var raceLaps, raceTimes = []uint8{1, 2}, []struct{ Seconds float32 }{{0.1}, {7}}

func TestReplayDumpListsEffects(t *testing.T) {
	output, _, err := runReplay("dump", recordRace(t), "--from", "34", "--to", "36")
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(output, "effects"))
	assert.Regexp(t, `{"tick":35,.*,"effects":\[{"Cheer":{"For":"1.0"}}\]}\n`, output)
}

func TestReplayInfoDescribesAFileWithoutTheGamesTypes(t *testing.T) {
	output, _, err := runReplay("info", recordRace(t))
	require.NoError(t, err)
	for _, want := range []string{"recording, made by player 7", "bytes, whole", "1 to 40 at 20 a second (1.95s)", "2 at most, 1 at the end",
		"component Transform\n  Position.X: fixed, step 0.001\n", "  Times: slice\n    Seconds: float32\n", "resource  Round", "effect    Cheer\n  For: entity\n"} {
		assert.Contains(t, output, want)
	}
}

func TestReplayDumpsAWholeFrameAndThenChangesAsJSONLines(t *testing.T) {
	output, _, err := runReplay("dump", recordRace(t), "--from", "29", "--to", "30")
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSpace(output), "\n")
	require.Len(t, lines, 2)
	assert.JSONEq(t, `{"tick":29,"whole":true,"level":"","paused":false,"removed":[],"resources":{"Round":-2},"entities":{
		"1.0":{"Transform":{"Position.X":3.625,"Position.Y":0,"Position.Z":-1,"Rotation":[0,1,0,0]}},
		"2.0":{"Transform":{"Position.X":0,"Position.Y":0,"Position.Z":0,"Rotation":[0,0,0,1]},
			"Badge":{"Name":"a \"post\"\n","Rival":"1.0","Laps":"AQI=","Times":[{"Seconds":0.1},{"Seconds":7}]}}}}`, lines[0])
	assert.JSONEq(t, `{"tick":30,"whole":false,"level":"","paused":false,"removed":["2.0"],"entities":{
		"1.0":{"Transform":{"Position.X":3.75,"Position.Y":0,"Position.Z":-1,"Rotation":[0,1,0,0]}}}}`, lines[1])
}

func TestReplayDumpsEveryKindOfFieldAsValidJSON(t *testing.T) {
	for name, frames := range map[string]int{"v1-match.aerec": 100, "v1-world.aerec": 1} {
		output, _, err := runReplay("dump", filepath.Join("..", "..", "record", "testdata", name))
		require.NoError(t, err)
		assert.Equal(t, frames, strings.Count(output, "\n"))
		for line := range strings.Lines(output) {
			require.True(t, json.Valid([]byte(line)), line)
		}
	}
}

func TestReplayDumpsAMapAsAnObject(t *testing.T) {
	output, _, err := runReplay("dump", filepath.Join("..", "..", "record", "testdata", "v3-collections.aerec"), "--from", "9", "--to", "9")
	require.NoError(t, err)
	require.True(t, json.Valid([]byte(output)), output)
	assert.Contains(t, output, `"Prices":{"ware 10":10,"ware 11":11,`)
	assert.Contains(t, output, `"-1":[14,900],"0":[15,9],`)
}

func TestReplayDumpsATrackThatBenchReads(t *testing.T) {
	output, _, err := runReplay("dump", recordRace(t), "--format", "csv")
	require.NoError(t, err)
	read, err := track.Read(strings.NewReader(output))
	require.NoError(t, err)
	require.Len(t, read.Frames, 40)
	assert.InDelta(t, 20, read.StepsPerSecond(), 1e-9)
	assert.Len(t, read.Frames[28].Samples, 2, "an entity at rest is in every frame")
	assert.Equal(t, []track.Sample{{Position: components.Vec3{X: 3.75, Z: -1}, Rotation: components.Quat{Y: 1}}}, read.Frames[29].Samples)
}

func TestReplaySaysThatAFileIsCut(t *testing.T) {
	path := recordRace(t)
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, data[:len(data)-40], 0o600))
	output, _, err := runReplay("info", path)
	require.NoError(t, err)
	assert.Contains(t, output, "cut short: its last whole block ends at tick 30")
	output, complaints, err := runReplay("dump", path)
	require.NoError(t, err)
	assert.Equal(t, 30, strings.Count(output, "\n"))
	assert.Contains(t, complaints, "cut short")
}

func TestReplayNamesWhatIsWrongWithItsInput(t *testing.T) {
	path := recordRace(t)
	t.Chdir(filepath.Dir(path))
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	data[len(data)-40] ^= 1
	require.NoError(t, os.WriteFile("damaged", data, 0o600))
	require.NoError(t, os.WriteFile("text", []byte("time,entity,x,y,z\n"), 0o600))
	for args, want := range map[string]string{
		"info damaged":                 "damaged: record: the file is corrupt",
		"info text":                    "not a recording",
		"info .":                       "not a file",
		"info absent":                  "absent",
		"play race.aerec":              "unknown command",
		"dump race.aerec --format xml": "use json or csv",
		"dump race.aerec --from 41":    "the file has 1 to 40",
		"dump race.aerec --position A": "add --format csv",
		"dump race.aerec --format csv --position A":   "the file has Aim, Transform.Position",
		"dump race.aerec --format csv --position Aim": "no entity has Aim",
	} {
		_, _, err := runReplay(strings.Fields(args)...)
		assert.ErrorContains(t, err, want, args)
	}
}
