package browsertest

// LoopbackOnly is a script that hides every other address of a peer from the browser, so that it sends to none.
const LoopbackOnly = `{
	const original = RTCPeerConnection.prototype.setRemoteDescription;
	RTCPeerConnection.prototype.setRemoteDescription = function ({type, sdp}) {
		return original.call(this, {type, sdp: sdp.replace(/^a=candidate:(?!.* 127\.0\.0\.1 ).*\r\n/gm, "")});
	};
}`
