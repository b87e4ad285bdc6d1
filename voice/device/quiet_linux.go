//go:build cgo

package device

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdarg.h>

typedef void (*handler)(const char *, int, const char *, int, const char *, va_list);

static void ignore(const char *file, int line, const char *function, int err, const char *format, va_list args) {}

// swap gives ALSA a handler for this thread's errors, and returns the one before.
static handler swap(void *alsa, handler next) {
	handler (*set)(handler) = alsa ? dlsym(alsa, "snd_lib_error_set_local") : 0;
	return set ? set(next) : 0;
}

static void *load(void) { return dlopen("libasound.so.2", RTLD_NOW); }
static handler hush(void *alsa) { return swap(alsa, ignore); }
*/
import "C"

import "runtime"

// hush keeps ALSA from writing to stderr on this goroutine, until restore is called. It writes dozens of lines for each try at a missing device.
func hush() (restore func()) {
	runtime.LockOSThread()
	alsa := C.load()
	before := C.hush(alsa)
	return func() {
		C.swap(alsa, before)
		if alsa != nil {
			C.dlclose(alsa)
		}
		runtime.UnlockOSThread()
	}
}
