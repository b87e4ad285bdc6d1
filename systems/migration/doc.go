// Package migration keeps a match going when its host quits or dies. A Host keeps its heirs supplied with copies of the match.
// A Guest keeps a connection to each heir, follows the one who takes over, and may be that one.
//
// It must not know how a game is set up: it is handed a function that starts a server.
package migration
