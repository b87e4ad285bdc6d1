package lobby

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/aethernet-go/aether/internal/hostname"
	"github.com/aethernet-go/aether/internal/hubapi"
)

const (
	callTimeout = 10 * time.Second
	maxAnswer   = 1 << 20
)

// caller makes calls to a hub in the background.
type caller struct {
	url    string
	ctx    context.Context
	cancel func()
}

func newCaller(hub string) *caller {
	c := &caller{url: cmp.Or(hub, strings.TrimSpace(os.Getenv("AETHER_HUB_URL")))}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c
}

func (c *caller) check(token []byte) error {
	u, err := url.Parse(c.url)
	switch {
	case c.url == "":
		return errors.New("aether: the lobby has no hub; set lobby.Config.Hub or AETHER_HUB_URL")
	case err == nil && runtime.GOOS == "js" && u.Scheme == "" && u.Host == "":
		return nil
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.RawQuery != "" || u.Fragment != "":
		return fmt.Errorf("aether: %q is not a hub's URL; write it like https://hub.example.com", c.url)
	case u.Scheme == "http" && len(token) > 0 && !hostname.Loopback(u.Hostname()):
		return fmt.Errorf("aether: %s is not encrypted, and anyone on the path could take the token; use https", c.url)
	}
	return nil
}

// start returns a channel with room for the one answer.
func (c *caller) start(action string, call hubapi.Call) <-chan hubapi.Answer {
	answer := make(chan hubapi.Answer, 1)
	go func() { answer <- c.call(action, &call) }()
	return answer
}

func (c *caller) call(action string, call *hubapi.Call) (a hubapi.Answer) {
	if err := c.check(call.Token); err != nil {
		return hubapi.Answer{Error: hubapi.Invalid.Errorf("%s", strings.TrimPrefix(err.Error(), "aether: "))}
	}
	if a.Error = call.Check(); a.Error != nil {
		return a
	}
	ctx, cancel := context.WithTimeout(c.ctx, callTimeout)
	defer cancel()
	body, _ := json.Marshal(call) // it cannot fail
	status, body, err := post(ctx, strings.TrimSuffix(c.url, "/")+"/"+action, body)
	if err != nil {
		return hubapi.Answer{Error: hubapi.Unavailable.Errorf("the hub at %s does not answer: %v", c.url, err)}
	}
	return parseAnswer(c.url, action, status, body)
}

func parseAnswer(hub, action string, status int, body []byte) (a hubapi.Answer) {
	err := json.Unmarshal(body, &a)
	switch {
	case err == nil && (a.Error != nil || status == 200 && (action == "rooms" || a.Addr != "")):
		return a
	case status >= 500 || status == 429: // from a proxy
		return hubapi.Answer{Error: hubapi.Unavailable.Errorf("the hub at %s does not answer: status %d", hub, status)}
	}
	return hubapi.Answer{Error: hubapi.Invalid.Errorf("%s does not answer as a hub does (status %d); check the URL", hub, status)}
}
