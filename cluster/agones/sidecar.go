//go:build !js

package agones

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	callTimeout = 2 * time.Second
	// maxAnswer is more than Kubernetes stores for one object.
	maxAnswer     = 4 << 20
	shutdownTries = 5
)

// sidecar is the REST API of the SDK server that Agones puts in each pod.
type sidecar struct {
	url    string
	client *http.Client
}

// gameServer is what a node needs of its own resource.
type gameServer struct {
	Meta struct {
		Labels map[string]string `json:"labels"`
	} `json:"object_meta"`
	Status struct {
		Address string `json:"address"`
		Ports   []struct {
			Name string `json:"name"`
			Port int    `json:"port"`
		} `json:"ports"`
		Counters map[string]struct {
			Count    int64 `json:"count,string"`
			Capacity int64 `json:"capacity,string"`
		} `json:"counters"`
	} `json:"status"`
}

func newSidecar(port string) (*sidecar, error) {
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return nil, fmt.Errorf("aether: AGONES_SDK_HTTP_PORT is %q; set it to the sidecar's port, such as 9358, or unset it outside Agones", port)
	}
	return &sidecar{"http://localhost:" + port, &http.Client{Transport: new(http.Transport), Timeout: callTimeout}}, nil
}

func (s *sidecar) call(ctx context.Context, method, path, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s %s: status %d: %.200q", method, path, response.StatusCode, bytes.TrimSpace(answer))
	}
	return answer, err
}

func (s *sidecar) post(ctx context.Context, path string) error {
	_, err := s.call(ctx, http.MethodPost, path, "{}")
	return err
}

func (s *sidecar) setCount(ctx context.Context, name string, count int64) error {
	_, err := s.call(ctx, http.MethodPatch, "/v1beta1/counters/"+name, fmt.Sprintf(`{"count":"%d"}`, count))
	return err
}

func (s *sidecar) gameServer(ctx context.Context) (server gameServer, _ error) {
	answer, err := s.call(ctx, http.MethodGet, "/gameserver", "")
	if err != nil {
		return server, err
	}
	if err := json.Unmarshal(answer, &server); err != nil {
		return gameServer{}, fmt.Errorf("GET /gameserver: %w", err)
	}
	return server, nil
}

// await returns the game server once it has an address. The game's container may start before the sidecar does.
func (s *sidecar) await(ctx context.Context, p pace) (gameServer, error) {
	for start := time.Now(); ; {
		server, err := s.gameServer(ctx)
		switch {
		case err == nil && server.Status.Address != "":
			return server, nil
		case err == nil:
			err = errors.New("the game server has none yet")
		}
		if time.Since(start) > p.patience {
			return server, fmt.Errorf("aether: the Agones sidecar at %s gave no address in %v; read its log, or unset AGONES_SDK_HTTP_PORT outside Agones (%w)", s.url, p.patience, err)
		}
		select {
		case <-ctx.Done():
			return server, ctx.Err()
		case <-time.After(p.every / 4):
		}
	}
}

func (s *sidecar) shutDown(ctx context.Context, p pace) error {
	for try := 1; ; try++ {
		err := s.post(ctx, "/shutdown")
		if err == nil {
			return nil
		}
		if try == shutdownTries {
			return fmt.Errorf("aether: the node has closed, but Agones could not be told, and will find it unhealthy instead: %w", err)
		}
		time.Sleep(p.every / 4)
	}
}
