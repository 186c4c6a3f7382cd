// Package envs describes plants, the systems to be controlled, and simulates those given by differential equations.
//
// A plant is an [Env]. Its [Spec] declares signals, actions and a time step, in that order everywhere: entry i of a
// reading belongs to Signals[i]. Angles are in radians, and need not be wrapped. An Env serves one goroutine at a time.
//
// [NewODE] makes a plant from a derivative function, and [Plants] lists the six benchmark plants. Package process
// drives a plant in another program, and package envtest checks one.
package envs
