// Package agones runs a cluster's node as a game server of Agones, on Kubernetes.
// It speaks the REST API of the sidecar, and links nothing of Agones or Kubernetes.
package agones
