package snapshot

// Busy reports whether a large snapshot is on its way, whose pieces only this writer's reader can take.
func (w *Writer) Busy() bool { return w.large.sent > 0 || w.large.begun }

// Waits reports whether a large snapshot has yet to be sent or answered.
func (w *Writer) Waits() bool { return w.large.snapshots.Len() > 0 }
