# Builds a game's server. Copy it beside the game's go.mod, and name the main package:
#   docker build --build-arg PACKAGE=./server -t my-game:1 .
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
ARG PACKAGE=.
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 go build -trimpath -buildvcs=false -o /game "$PACKAGE"

FROM scratch
# For a NATS that is reached over TLS.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /game /game
USER 65532:65532
EXPOSE 4433/udp 4433/tcp
# With no shell in front, SIGTERM reaches the node, which drains.
ENTRYPOINT ["/game"]
