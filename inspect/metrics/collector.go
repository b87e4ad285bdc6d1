package metrics

import (
	"errors"
	"strings"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

const (
	namespace = "aether"
	interval  = time.Second
	// maxLabels bounds the values of a label that the game names. Later ones are counted as otherLabel.
	maxLabels  = 100
	otherLabel = "other"
)

// Collector is a plugin and a prometheus.Collector. A system brings its figures
// up to date once a second, so a scrape never touches or waits for the game.
type Collector struct {
	all []prometheus.Collector

	// The rest belongs to the app's goroutine.
	net      *aether.Plugin
	built    bool
	due      time.Duration
	side     side
	timer    *timer
	entities prometheus.Gauge
	ticks    prometheus.Counter
	clamps   *prometheus.CounterVec
	clamped  map[string]uint64
	fields   labels
}

// side is the part that differs between a server and a client.
type side interface {
	attach(*aether.Plugin)
	sample(*aether.Plugin)
}

// New returns a collector for a plugin. Add it to the same app with App.AddPlugin, and register it with Prometheus.
func New(net *aether.Plugin) *Collector {
	c := &Collector{net: net, clamped: map[string]uint64{}, fields: labels{}}
	c.timer = newTimer(c)
	c.entities = c.gauge("entities", "Replicated entities in the world.")
	c.ticks = c.counter("ticks_total", "Fixed steps that have run.")
	c.clamps = c.counters("clamps_total", "Values that were clamped or held because they did not fit their tag.", "field")
	c.clamps.WithLabelValues(otherLabel) // so that the name exists before the first clamp
	if net != nil && net.IsServer() {
		c.side = newServer(c)
	} else {
		c.side = newClient(c)
	}
	return c
}

// Build is called by App.AddPlugin.
func (c *Collector) Build(app *aether.App) error {
	switch {
	case c.net == nil || c.net.App() != app:
		return errors.New("aether: the collector's plugin is not in this app; pass it to app.AddPlugin before the collector")
	case c.built:
		return errors.New("aether: the collector was added twice; add it once")
	}
	c.built = true
	c.side.attach(c.net)
	app.AddHook(aether.Hook{Before: c.timer.before, After: c.timer.after})
	app.AddFunc(aether.FixedUpdate, func(*ecs.World) { c.ticks.Inc() }, aether.Named("aether.metrics"))
	app.AddFunc(aether.LateUpdate, c.update, aether.Named("aether.metrics"))
	return nil
}

func (c *Collector) update(world *ecs.World) {
	c.timer.endFrame()
	now := c.net.App().Now()
	if now < c.due {
		return
	}
	c.due = now + interval
	query := world.Query(ecs.All(ecs.ComponentID[components.NetworkEntity](world)))
	c.entities.Set(float64(query.Count()))
	query.Close()
	for _, clamp := range c.net.Clamps() {
		c.clamps.WithLabelValues(c.fields.bound(clamp.Field)).Add(growth(c.clamped[clamp.Field], clamp.Count))
		c.clamped[clamp.Field] = clamp.Count
	}
	c.side.sample(c.net)
}

// Describe is called by Prometheus.
func (c *Collector) Describe(out chan<- *prometheus.Desc) {
	for _, metric := range c.all {
		metric.Describe(out)
	}
}

// Collect is called by Prometheus.
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	for _, metric := range c.all {
		metric.Collect(out)
	}
}

func keep[M prometheus.Collector](c *Collector, metric M) M {
	c.all = append(c.all, metric)
	return metric
}

func (c *Collector) counter(name, help string) prometheus.Counter {
	return c.counters(name, help).WithLabelValues()
}

func (c *Collector) counters(name, help string, labels ...string) *prometheus.CounterVec {
	return keep(c, prometheus.NewCounterVec(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, labels))
}

func (c *Collector) gauge(name, help string) prometheus.Gauge {
	return c.gauges(name, help).WithLabelValues()
}

func (c *Collector) gauges(name, help string, labels ...string) *prometheus.GaugeVec {
	return keep(c, prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: namespace, Name: name, Help: help}, labels))
}

func (c *Collector) histogram(name, help string, buckets ...float64) prometheus.Histogram {
	return keep(c, prometheus.NewHistogram(prometheus.HistogramOpts{Namespace: namespace, Name: name, Help: help, Buckets: buckets}))
}

func (c *Collector) roundTrips() prometheus.Histogram {
	return c.histogram("rtt_seconds", "Round-trip time, observed once a second for each connection.", .01, .025, .05, .075, .1, .15, .2, .3, .5, 1)
}

// labels is the values that a label has taken.
type labels map[string]bool

func (l labels) bound(value string) string {
	if value = strings.ToValidUTF8(value, "?"); !l[value] && len(l) == maxLabels {
		return otherLabel
	}
	l[value] = true
	return value
}

// count follows one running total in a sample of type S.
type count[S any] struct {
	prometheus.Counter
	read func(S) uint64
}

func advance[S any](counts []count[S], before, now S) {
	for _, c := range counts {
		c.Add(growth(c.read(before), c.read(now)))
	}
}

// growth takes a total that has fallen to have started again, as on a new connection.
func growth(before, now uint64) float64 {
	if now < before {
		return float64(now)
	}
	return float64(now - before)
}
