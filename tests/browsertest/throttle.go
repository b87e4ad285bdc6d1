package browsertest

import (
	"fmt"
	"time"
)

// ThrottleTimers returns a script that treats new timers as a tab that has long been hidden does: they run only once in each period.
func ThrottleTimers(period time.Duration) string {
	return fmt.Sprintf(`{
	const original = setTimeout, period = %d, start = performance.now();
	globalThis.setTimeout = (run, delay = 0) => {
		const now = performance.now() - start;
		return original(run, Math.ceil((now + delay) / period) * period - now);
	};
}`, period.Milliseconds())
}
