// Package workload moves the bodies of the benchmark scenes. It is pure motion,
// and knows nothing of worlds, networks or codecs.
package workload
