package bench

import (
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cmd/aether/internal/workload"
)

// Result is one run's figures.
type Result struct {
	System             string  `json:"system"`
	Workload           string  `json:"workload"`
	ServerMillis       float64 `json:"server_ms_per_step"`
	ServerAllocs       float64 `json:"server_allocs_per_step"`
	BytesPerClientStep float64 `json:"bytes_per_client_step"`
	WireKBPerSecond    float64 `json:"wire_kb_per_second"`
	BitsPerUpdate      float64 `json:"bits_per_update"`
	Entities           int     `json:"entities_at_client_0"`
	MaxError           float64 `json:"max_error"`
	MaxRotationError   float64 `json:"max_rotation_error_degrees"`
	// AgeSteps and AgeMillis are how long 99% of changed entities had waited for their oldest change, at most.
	AgeSteps  int     `json:"age_p99_steps"`
	AgeMillis float64 `json:"age_p99_ms"`
	// HeapMB is the whole process's live heap: the server's, the clients' and the scene's.
	HeapMB float64 `json:"heap_mb"`
}

const (
	udpAndIPv4 = 28
	// quicOverhead is a short header, a datagram frame's and the tag, for the estimate on the simulated link.
	quicOverhead = 26
)

// Run plays a scene, and fails unless client 0 ends up agreeing with the server. progress is called after each step.
func Run(scene workload.Scene, options Options, progress func()) (Result, error) {
	r, err := New(scene, options)
	if err != nil {
		return Result{}, err
	}
	defer r.Close()
	spec, a := r.spec, &audit{Rig: r, trails: map[aether.NetworkID]*trail{}}
	var (
		times           []time.Duration
		start           traffic
		allocs, updates uint64
	)
	for step := range spec.WarmUpSteps + spec.TimedSteps {
		timed := step >= spec.WarmUpSteps
		if step == spec.WarmUpSteps {
			start = r.traffic()
		}
		cost, err := r.Step()
		if err != nil {
			return Result{}, err
		}
		if a.note(timed); timed {
			times, allocs, updates = append(times, cost.Time), allocs+cost.Allocs, updates+uint64(r.updates())
		}
		progress()
	}
	end, steps := r.traffic(), float64(spec.TimedSteps)
	slices.Sort(times)
	result := Result{
		System: "aether", Workload: spec.Name, ServerMillis: times[len(times)/2].Seconds() * 1000, ServerAllocs: float64(allocs) / steps,
		BytesPerClientStep: float64(end.payload-start.payload) / steps / float64(spec.Clients),
		WireKBPerSecond:    float64(end.wire-start.wire) / steps * float64(spec.StepsPerSecond) / float64(spec.Clients) / 1000,
		BitsPerUpdate:      8 * float64(end.payload-start.payload) / float64(max(updates, 1)),
		AgeSteps:           a.age(0.99), HeapMB: liveHeap(),
	}
	result.AgeMillis = float64(result.AgeSteps) * 1000 / float64(spec.StepsPerSecond)
	result.Entities, err = a.drain()
	// To the nanometre, since subtracting floats leaves a value that lies halfway between steps a hair over.
	result.MaxError, result.MaxRotationError = math.Round(a.distance*1e9)/1e9, a.rotation
	return result, err
}

// traffic is what the server has sent to all clients.
type traffic struct{ payload, wire uint64 }

func (r *Rig) traffic() (t traffic) {
	for client := range r.Server.Net.Clients() {
		t.payload += client.Stats().BytesSent
	}
	for _, relay := range r.paths.relays {
		count := relay.Total().ToClient
		t.wire += count.Bytes + udpAndIPv4*count.Packets
	}
	if r.options.QUIC {
		return t
	}
	packets := float64(r.Client.Net.Stats().Snapshots) / (1 - r.options.link(0).Loss)
	for i, b := range r.bots {
		packets += float64(b.Snapshots) / (1 - r.options.link(i+1).Loss)
	}
	t.wire = t.payload + uint64(packets)*(udpAndIPv4+quicOverhead)
	return t
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}
