// Package compat lets a server play with clients of another schema. A client describes its types, and the server
// converts what it sends and receives, by name. The client does nothing more, so a build can meet servers that came after it.
package compat
