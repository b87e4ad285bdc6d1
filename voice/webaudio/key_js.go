package webaudio

import "syscall/js"

func (d *Device) bindTalkKey() {
	window := js.Global()
	if !window.Get("document").Truthy() {
		return
	}
	isTalkKey := func(event js.Value) bool { return event.Get("code").String() == d.config.TalkKey }
	d.listen(window, "keydown", func(event js.Value) {
		if isTalkKey(event) && !event.Get("repeat").Truthy() && !typing(event.Get("target")) {
			d.OpenMicrophone()
			d.chat.Talk(true)
		}
	})
	d.listen(window, "keyup", func(event js.Value) {
		if isTalkKey(event) {
			d.chat.Talk(false)
		}
	})
	// A key that is let go in another window, or over the permission prompt, sends no keyup.
	d.listen(window, "blur", func(event js.Value) {
		if event.Get("target").Equal(window) {
			d.chat.Talk(false)
		}
	})
	d.onClose(func() { d.chat.Talk(false) })
}

func typing(target js.Value) bool {
	return target.Get("matches").Truthy() && target.Call("matches", ":read-write").Bool()
}
