// A stand-in for the flat API of Steam Networking Sockets, for testing the binding. It has no sockets:
// both ends of a connection are in this process. With STEAMWORKS it loads as Steamworks does and vouches
// for its user, with NOT_RUNNING too it finds no Steam, and with neither it loads as GameNetworkingSockets does.
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define USER 76561197960265729ull
#define MOST 4096
#define API(name) SteamAPI_ISteamNetworkingSockets_##name
#define LOCKED __attribute__((cleanup(unlock))) int held = lock(self)

enum { CONNECTING = 1, CONNECTED = 3, CLOSED_BY_PEER = 4, FAILED = 5 };

#pragma pack(push, 1)
typedef struct { uint8_t ip[16]; uint16_t port; } Address;
typedef struct { int32_t kind, size; uint64_t id; char rest[120]; } Identity;
#pragma pack(4)
typedef struct {
	Identity peer; int64_t user; uint32_t listener; Address remote; uint16_t pad; uint32_t pops[2];
	int32_t state, end; char endText[128], description[128]; int32_t flags; uint32_t reserved[63];
} Info;
typedef struct { uint32_t connection; Info info; int32_t before; } Change;
#pragma pack(pop)
_Static_assert(sizeof(Change) == 704 && offsetof(Info, listener) == 144 && offsetof(Info, state) == 176, "the real layout");

typedef struct { int32_t name, kind; union { int32_t number; void *pointer; }; } Option;
typedef struct Message { void *data; int32_t size; uint32_t connection; struct Message *next; } Message;
typedef void (*Callback)(Change *);

// A socket is a listener or one end of a connection. Its handle is its index.
typedef struct { bool open, listens, byID, changed, polled; int port; uint32_t peer; Callback callback; Info info; Message *first, *last; } Socket;

static Socket sockets[MOST];
static uint32_t count;
static bool started;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static int lock(void *self) {
	if (self != sockets) abort();
	return pthread_mutex_lock(&mutex);
}
static void unlock(int *held) { pthread_mutex_unlock(&mutex); }

#ifdef STEAMWORKS
static const bool vouches = true;
void *SteamAPI_SteamNetworkingSockets_SteamAPI_v012(void) { return started ? sockets : NULL; }
int SteamAPI_InitFlat(char *why) {
#ifdef NOT_RUNNING
	strcpy(why, "no pipe to a client");
	return 2;
#endif
	started = true;
	return 0;
}
#else
static const bool vouches = false;
void *SteamAPI_SteamNetworkingSockets_v009(void) { return started ? sockets : NULL; }
bool GameNetworkingSockets_Init(Identity *identity, char *why) { return started = true; }
#endif

static uint32_t make(int options, Option *option) {
	if (++count == MOST) abort();
	sockets[count].open = true;
	for (int i = 0; i < options; i++)
		if (option[i].name == 201 && option[i].kind == 5) sockets[count].callback = option[i].pointer;
	return count;
}

static uint32_t find(bool byID, int port) {
	for (uint32_t i = 1; i <= count; i++)
		if (sockets[i].open && sockets[i].listens && sockets[i].byID == byID && sockets[i].port == port) return i;
	return 0;
}

static void become(uint32_t h, int state, int end, const char *why) {
	sockets[h].info.state = state, sockets[h].info.end = end, sockets[h].changed = true;
	snprintf(sockets[h].info.endText, 128, "%s", why);
}

static uint32_t listenOn(bool byID, int port, int options, Option *option) {
	if (find(byID, port) || (!byID && port == 0)) return 0;
	uint32_t h = make(options, option);
	sockets[h].listens = true, sockets[h].byID = byID, sockets[h].port = port;
	return h;
}

static uint32_t connectTo(uint32_t listener, Address remote, int options, Option *option) {
	uint32_t near = make(options, option);
	if (!listener) {
		become(near, FAILED, 5003, "nobody answered");
		return near;
	}
	uint32_t far = make(0, NULL);
	// Without Steam, a peer may still claim any ID.
	Info info = {.peer = {16, 8, USER}, .remote = remote, .flags = vouches ? 0 : 1};
	sockets[near].info = sockets[far].info = info;
	sockets[near].peer = far, sockets[far].peer = near;
	sockets[far].info.listener = listener, sockets[far].callback = sockets[listener].callback;
	if (remote.port) sockets[far].info.remote.port = 1024 + near;
	become(near, CONNECTING, 0, "");
	become(far, CONNECTING, 0, "");
	return near;
}

uint32_t API(CreateListenSocketIP)(void *self, Address *local, int n, Option *o) { LOCKED; return listenOn(false, local->port, n, o); }
uint32_t API(CreateListenSocketP2P)(void *self, int port, int n, Option *o) { LOCKED; return listenOn(true, port, n, o); }
uint32_t API(ConnectByIPAddress)(void *self, Address *to, int n, Option *o) { LOCKED; return connectTo(find(false, to->port), *to, n, o); }
uint32_t API(ConnectP2P)(void *self, Identity *to, int port, int n, Option *o) {
	LOCKED;
	return connectTo(to->kind == 16 && to->size == 8 && to->id == USER ? find(true, port) : 0, (Address){0}, n, o);
}

int API(AcceptConnection)(void *self, uint32_t h) {
	LOCKED;
	if (!sockets[h].open || sockets[h].info.state != CONNECTING) return 11;
	become(h, CONNECTED, 0, "");
	become(sockets[h].peer, CONNECTED, 0, "");
	return 1;
}

bool API(CloseConnection)(void *self, uint32_t h, int end, const char *why, bool linger) {
	LOCKED;
	if (!sockets[h].open) return false;
	sockets[h].open = false;
	if (sockets[h].peer) become(sockets[h].peer, CLOSED_BY_PEER, end, why);
	return true;
}

bool API(CloseListenSocket)(void *self, uint32_t h) { LOCKED; sockets[h].open = false; return true; }

int API(SendMessageToConnection)(void *self, uint32_t h, void *data, uint32_t size, int flags, int64_t *number) {
	LOCKED;
	static unsigned calls;
	if (!sockets[h].open || sockets[h].info.state != CONNECTED) return 3;
	if (size > 512 << 10) return 8;
	if (++calls % 64 == 0) return 25;              // the buffer is full for now
	if (!(flags & 8) && calls % 37 == 0) return 1; // what is unreliable may be lost
	Socket *to = &sockets[sockets[h].peer];
	Message *m = malloc(sizeof(Message) + size);
	*m = (Message){memcpy(m + 1, data, size), size, sockets[h].peer};
	*(to->first ? &to->last->next : &to->first) = m;
	to->last = m;
	return 1;
}

int API(ReceiveMessagesOnPollGroup)(void *self, uint32_t group, Message **messages, int most) {
	LOCKED;
	int n = 0;
	for (Socket *s = sockets; s <= sockets + count; s++)
		for (; s->open && s->polled && s->first && n < most; s->first = s->first->next) messages[n++] = s->first;
	return n;
}

void SteamAPI_SteamNetworkingMessage_t_Release(Message *m) { free(m); }
uint32_t API(CreatePollGroup)(void *self) { return MOST; }
bool API(SetConnectionPollGroup)(void *self, uint32_t h, uint32_t group) { LOCKED; return sockets[h].polled = group == MOST; }
bool API(GetIdentity)(void *self, Identity *own) { *own = (Identity){vouches ? 16 : 0, 8, USER}; return vouches; }

bool API(GetConnectionInfo)(void *self, uint32_t h, Info *info) {
	LOCKED;
	if (sockets[h].open) *info = sockets[h].info;
	return sockets[h].open;
}

int API(GetConnectionRealTimeStatus)(void *self, uint32_t h, int32_t *status, int lanes, void *lane) {
	memset(status, 0, 120);
	status[1] = 7; // the ping
	return 1;
}

void API(RunCallbacks)(void *self) {
	for (uint32_t h = 1;; h++) {
		Change change = {h};
		Callback callback = NULL;
		{
			LOCKED;
			if (h > count) return;
			if (sockets[h].changed) callback = sockets[h].callback;
			change.info = sockets[h].info, sockets[h].changed = false;
		}
		if (callback) callback(&change);
	}
}
