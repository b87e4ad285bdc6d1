package steam

import (
	"sync"
	"time"
	"unsafe"
)

const (
	// pollEvery is how often the library is asked for news. It has no way to wake us.
	pollEvery = time.Millisecond
	batch     = 256
)

// library is one loaded library. A goroutine hands its news to the links and listeners, for as long as there are any.
type library struct {
	sockets
	self     uintptr
	group    handle
	callback uintptr

	mu        sync.Mutex
	links     map[handle]*link
	listeners map[handle]*listener
	polling   bool

	// news lists the connections whose state has changed. It has its own lock, as the game's
	// own SteamAPI_RunCallbacks may add to it from any thread.
	newsMu sync.Mutex
	news   []handle
}

func (lib *library) changed(connection handle) {
	lib.newsMu.Lock()
	defer lib.newsMu.Unlock()
	lib.news = append(lib.news, connection)
}

// connect returns a link for the connection that a call makes, or nil if it makes none.
func (lib *library) connect(call func() handle) *link {
	// Under the lock, so that no news of the connection is read before it is listed.
	lib.mu.Lock()
	defer lib.mu.Unlock()
	connection := call()
	if connection == 0 {
		return nil
	}
	l := newLink(lib, connection)
	lib.links[connection] = l
	lib.setPollGroup(lib.self, connection, lib.group)
	lib.wake()
	return l
}

// listen reports whether a call has made a socket for a listener.
func (lib *library) listen(l *listener, call func() handle) bool {
	lib.mu.Lock()
	defer lib.mu.Unlock()
	if l.socket = call(); l.socket == 0 {
		return false
	}
	lib.listeners[l.socket] = l
	lib.wake()
	return true
}

func (lib *library) forget(socket, connection handle) {
	lib.mu.Lock()
	defer lib.mu.Unlock()
	delete(lib.listeners, socket)
	delete(lib.links, connection)
}

func (lib *library) find(socket, connection handle) (*listener, *link) {
	lib.mu.Lock()
	defer lib.mu.Unlock()
	return lib.listeners[socket], lib.links[connection]
}

func (lib *library) wake() {
	if !lib.polling {
		lib.polling = true
		go lib.poll()
	}
}

func (lib *library) inUse() bool {
	lib.mu.Lock()
	defer lib.mu.Unlock()
	lib.polling = len(lib.links)+len(lib.listeners) > 0
	return lib.polling
}

func (lib *library) poll() {
	messages := make([]*message, batch)
	for ; lib.inUse(); time.Sleep(pollEvery) {
		lib.runCallbacks(lib.self)
		lib.newsMu.Lock()
		news := lib.news
		lib.news = nil
		lib.newsMu.Unlock()
		for _, connection := range news {
			lib.update(connection, messages)
		}
		lib.deliver(messages)
	}
}

// maxBatches keeps a flood of messages from holding up the news of connections.
const maxBatches = 64

func (lib *library) deliver(messages []*message) {
	for i, count := 0, int32(batch); i < maxBatches && count == batch; i++ {
		count = lib.receive(lib.self, lib.group, &messages[0], batch)
		for j, m := range messages[:max(count, 0)] {
			if _, l := lib.find(0, m.connection); l != nil {
				l.take(unsafe.Slice(m.data, m.size))
			}
			messages[j] = nil
			lib.release(m)
		}
	}
}

func (lib *library) update(connection handle, messages []*message) {
	info := new(connectionInfo)
	known := lib.info(lib.self, connection, info)
	listener, l := lib.find(info.listener, connection)
	switch {
	case l != nil && info.state == stateConnected:
		l.connected(info)
	case l != nil && info.state != stateConnecting && info.state != stateFindingRoute:
		lib.deliver(messages) // its last words
		l.fail(explain(info))
	case l != nil || !known:
	case listener != nil && info.state == stateConnecting:
		listener.admit(connection, info)
	default:
		lib.closeConnection(lib.self, connection, 0, "", false) // it was gone before we had heard of it
	}
}
