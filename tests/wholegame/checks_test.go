package wholegame

import "fmt"

const ruleCount = 9

// ruleSet says which rules are checked. Rule 0 is always on: nothing panics, fails or is malformed.
type ruleSet [ruleCount + 1]bool

// checks are given each side before it starts, and listen to its hooks and callbacks.
var checks = []struct {
	rule  int
	watch func(watcher)
}{
	{0, awaitRest},
	{0, serveErrands},
	{0, noteBoardings},
	{0, watchPresses},
	{0, watchSharedInputs},
	{1, watchResources},
	{1, watchLoot},
	{2, watchEntityCallbacks},
	{2, watchPlayerCallbacks},
	{2, watchChanges},
	{2, watchTracking},
	{2, watchRespawns},
	{3, watchReplayStart},
	{3, watchDeeds},
	{3, formIslands},
	{4, watchPaths},
	{4, watchSpots},
	{4, watchServerTeleports},
	{5, watchWholeStates},
	{5, watchGroups},
	{6, watchEffects},
	{7, watchSeenBy},
	{8, watchHidden},
	{8, watchInstances},
	{8, watchWire},
	{8, watchHiddenEffects},
	{8, watchVoices},
	{9, watchTexts},
}

// cause is a kind of failure. Its text holds nothing that varies from one seed to the next.
type cause struct {
	rule int
	text string
}

func (c cause) String() string { return fmt.Sprintf("rule %d: %s", c.rule, c.text) }

type fault struct {
	cause
	detail string
}

// watcher is what one check is given: a side, in a match.
type watcher struct {
	m *match
	*node
	rule int
}

func (w watcher) isGuest() bool { return !w.net.IsServer() }

// count notes a comparison, so that a check which never applies is found out.
func (w watcher) count() { w.m.checked[w.rule]++ }

func (w watcher) fault(text, format string, args ...any) *fault {
	where := fmt.Sprintf("%v, at the server's tick %d: ", w.node, w.m.tick())
	return &fault{cause{w.rule, text}, where + fmt.Sprintf(format, args...)}
}

func (w watcher) fail(text, format string, args ...any) {
	if w.m.find(cause{w.rule, text}) == nil {
		w.m.add(*w.fault(text, format, args...))
	}
}

// eachSprite calls f after each frame, for each entity that the side had.
func (w watcher) eachSprite(f func(*sprite)) {
	w.afterFrame.add(func(struct{}) {
		for _, s := range w.screen.sprites {
			f(s)
		}
	})
}
