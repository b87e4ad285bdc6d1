// Package message carries the game's messages and the plugin's own, on either side. It does not know who may see what.
package message
