package model

import "slices"

// Election is a mutex whose holder leads until it loses or resigns. Observers
// learn of the leaders in order. One may lag, and so miss a short term, but it
// never goes back, and never names a worker that has not led.
var Election = Model{
	Name:   "election",
	Admits: Mutex.Admits,
	Token:  Mutex.Token,
	Learns: slices.Index[[]int],
}
