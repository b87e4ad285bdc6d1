// Package diff finds what a string of bits has in common with an earlier one, remembers that from version to
// version, and writes the difference as a patch. It knows nothing of what the bits mean, so an insertion
// among packed elements, an edit deep inside one of them and a changed byte are all the same to it.
package diff
