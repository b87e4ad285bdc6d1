package zone

// CheckSetup warns of what a game has spawned twice over, since every start of every zone runs its setup.
func (z *Zone) CheckSetup() {
	w, located := z.world, z.world.Types.Located
	spawned, outside := w.With(nil, w.Tags.Network), 0
	for _, e := range spawned {
		if value := w.Get(e, located.ID); value != nil && (w.Types.Attachment == nil || w.Parent(e).IsZero()) {
			if z.config.Map.Owner(z.config.Map.Index(z.plane(w.Types.Locate(value)))) != z.config.Number {
				outside++
			}
		}
	}
	switch {
	case z.restored != nil && len(spawned) > 0:
		w.Log.Warn("aether: a zone has spawned entities on top of its checkpoint; spawn the first ones only if it is not Restored", "entities", len(spawned))
	// One zone may well spawn the whole world.
	case outside > 0 && z.config.Number != 0:
		w.Log.Warn("aether: a zone starts with entities in other zones' cells, as each of them may; spawn only where Zone.Holds says", "entities", outside)
	}
}
