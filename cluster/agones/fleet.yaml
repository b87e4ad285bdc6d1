# A fleet of nodes. docs/agones.md says what to change.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: my-game
spec:
  replicas: 3
  # Agones deletes no node that has rooms. One that an update or a smaller fleet leaves over gets this label, and drains.
  allocationOverflow:
    labels:
      aether-drain: "true"
  template:
    spec:
      ports:
        # UDP for QUIC and WebTransport, and TCP for WebSocket.
        - name: game
          portPolicy: Dynamic
          protocol: TCPUDP
          containerPort: 4433
      health:
        initialDelaySeconds: 10
        periodSeconds: 5
        failureThreshold: 3
      counters:
        # The capacity is the node's MaxRooms, unless the game sets that.
        rooms:
          count: 0
          capacity: 200
        players:
          count: 0
          capacity: 100000
      template:
        spec:
          # DrainTimeout, and time for the last saves.
          terminationGracePeriodSeconds: 630
          containers:
            - name: game
              image: my-game:1
              env:
                - name: AETHER_NATS_URL
                  value: nats://nats:4222
              resources:
                requests:
                  cpu: "2"
                  memory: 1Gi
