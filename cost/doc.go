// Package cost says what a controller should achieve, as a function of states and actions.
//
// [Saturating], [Quadratic], [Linear] and [Hinge] are maps with one output, whose mean, variance and slope for a
// Gaussian input have closed forms. [New] applies them, or any other [gauss.Map], to formulas of named signals,
// and adds them up. The discount and the exploration term belong to the rollout.
package cost
