package wholegame

import "github.com/mlange-42/arche/ecs"

// Rule 9: no string, slice or map that passed through the library is lost to the garbage collector.

// watchTexts reads every text in a world. The game keeps no reference to any, so with
// GODEBUG=clobberfree=1 one that the library let go is overwritten by the next collection.
func watchTexts(w watcher) {
	side := " on the server"
	if w.isGuest() {
		side = " on a guest"
	}
	check := func(name string, t *Text) {
		w.count()
		if !t.intact() {
			w.fail("a text is corrupt"+side, "%s, text %d", name, t.Number)
		}
	}
	filter := ecs.All(w.networked)
	w.afterFrame.add(func(struct{}) {
		for query := w.world.Query(&filter); query.Next(); {
			e := query.Entity()
			if label := w.label.Get(e); label != nil {
				check("Label", &label.Text)
			}
			if bag := w.bag.Get(e); bag != nil {
				check("Bag", &bag.Text)
			}
			if secret := w.secret.Get(e); secret != nil {
				check("Secret", &secret.Text)
			}
		}
		if score := w.score.Get(); score != nil {
			check("Score", &score.Motto)
		}
	})
}
