// Package priority ranks the updates that are due when a budget is short. It does not know how they are written.
package priority
