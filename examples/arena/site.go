//go:build !js

package main

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"
)

const loopback = "127.0.0.1"

// site is the web server of a match or of a recording.
type site struct {
	routes   *http.ServeMux
	web      *http.Server
	listener net.Listener
	// public is the host that others reach it by, and address and url have that and the port.
	public, address, url string
	https                bool
}

func openSite(o options) (*site, error) {
	if err := checkPort("-port", o.port); err != nil {
		return nil, err
	}
	bind, public := loopback, loopback
	if o.lan {
		bind, public = "0.0.0.0", lanAddress()
	}
	listener, err := net.Listen("tcp4", net.JoinHostPort(bind, strconv.Itoa(o.port)))
	if err != nil {
		return nil, explainPort("-port", o.port, err)
	}
	if o.lan {
		if listener, err = alsoTLS(listener, public); err != nil {
			return nil, err
		}
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	s := &site{routes: http.NewServeMux(), listener: listener, public: public, https: o.lan, address: net.JoinHostPort(public, port)}
	s.url = "http://" + s.address
	s.web = &http.Server{Handler: s.routes, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	return s, nil
}

func (s *site) addFile(name string, content []byte) {
	now := time.Now()
	s.routes.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-cache")
		http.ServeContent(w, r, name, now, bytes.NewReader(content))
	})
}

func (s *site) start() {
	go func() { _ = s.web.Serve(s.listener) }() // It ends when closed.
}

func (s *site) close() {
	_ = s.web.Close()
	_ = s.listener.Close()
}

func checkPort(flag string, port int) error {
	if port < 0 || port > 65535 {
		return fmt.Errorf("%s %d is out of range; use 0 to 65535", flag, port)
	}
	return nil
}

func explainPort(flag string, port int, err error) error {
	if _, ofSocket := errors.AsType[*net.OpError](err); !ofSocket {
		return err
	}
	return fmt.Errorf("cannot serve on port %d: %w\nStop what is using it, or choose another with %s (0 picks a free one)", port, err, flag)
}

// lanAddress returns this machine's first private address, or else loopback.
func lanAddress() string {
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if ip, ok := address.(*net.IPNet); ok && ip.IP.To4() != nil && ip.IP.IsPrivate() {
			return ip.IP.String()
		}
	}
	return loopback
}
