package steam

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
)

// loaded has each library that was started, by the system's handle. A process has one copy of a
// C library however often it is opened, and a callback can never be freed, so this cannot belong to a Transport.
var loaded struct {
	sync.Mutex
	byHandle map[uintptr]*library
}

// load returns a library that has started. After an error it may be tried again.
func load(path string) (*library, error) {
	if path == "" {
		path = defaultLibrary()
	}
	loaded.Lock()
	defer loaded.Unlock()
	file, err := openLibrary(path)
	if err != nil {
		return nil, fmt.Errorf("aether: cannot load the Steam library %s; ship it beside the executable, or name it in steam.Config.Library (%w)", path, err)
	}
	if lib := loaded.byHandle[file]; lib != nil {
		return lib, nil
	}
	lib := &library{links: map[handle]*link{}, listeners: map[handle]*listener{}}
	symbols := lib.symbols()
	for _, name := range slices.Sorted(maps.Keys(symbols)) {
		if !bind(file, name, symbols[name]) {
			return nil, wrongLibrary(path, name)
		}
	}
	if lib.self, err = start(file, path); err != nil {
		return nil, err
	}
	lib.group, lib.callback = lib.newPollGroup(lib.self), newCallback(lib.changed)
	if loaded.byHandle == nil {
		loaded.byHandle = map[uintptr]*library{}
	}
	loaded.byHandle[file] = lib
	return lib, nil
}

func defaultLibrary() string {
	name := "libsteam_api.so"
	switch runtime.GOOS {
	case "windows":
		name = "steam_api64.dll"
	case "darwin":
		name = "libsteam_api.dylib"
	}
	if executable, err := os.Executable(); err == nil {
		beside := filepath.Join(filepath.Dir(executable), name)
		if _, err := os.Stat(beside); err == nil {
			return beside
		}
	}
	return name
}

// start returns the sockets interface. It initializes the library unless the game has.
func start(file uintptr, path string) (uintptr, error) {
	const steamSockets = "SteamAPI_SteamNetworkingSockets_SteamAPI_v012"
	var (
		get       func() uintptr
		initSteam func(*errorText) int32
		initOpen  func(*identity, *errorText) bool
		why       errorText
	)
	switch {
	case bind(file, "SteamAPI_SteamNetworkingSockets_v009", &get) && bind(file, "GameNetworkingSockets_Init", &initOpen):
		if get() == 0 && !initOpen(nil, &why) {
			return 0, fmt.Errorf("aether: GameNetworkingSockets did not start: %s", text(why[:]))
		}
	case !bind(file, steamSockets, &get):
		return 0, wrongLibrary(path, steamSockets)
	case !bind(file, "SteamAPI_InitFlat", &initSteam):
		return 0, wrongLibrary(path, "SteamAPI_InitFlat")
	case get() == 0:
		if result := initSteam(&why); result == initNoSteam {
			return 0, fmt.Errorf("aether: Steam is not running; start it, log in and try again (%s)", text(why[:]))
		} else if result != 0 {
			return 0, fmt.Errorf("aether: Steam did not start for this game; check that Steam is running and up to date, "+
				"and launch the game from it or put steam_appid.txt in the working directory (%s)", text(why[:]))
		}
	}
	if self := get(); self != 0 {
		return self, nil
	}
	return 0, fmt.Errorf("aether: %s started and gave no networking interface; update Steam", path)
}

func wrongLibrary(path, symbol string) error {
	return fmt.Errorf("aether: %s has no %s; use the library of Steamworks with version 12 of its sockets, or of GameNetworkingSockets", path, symbol)
}
