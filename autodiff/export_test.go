package autodiff

import (
	"maps"
	"slices"
)

// Operations returns the name of every operation.
func Operations() []string { return slices.Sorted(maps.Keys(rules)) }

// OperationsIn returns the names of the operations that a gradient of y for the variables would meet.
func OperationsIn(y Expr) (names []string) {
	for _, x := range sorted([]Expr{y}, nil) {
		if x.rule != nil && !x.fixed {
			names = append(names, x.name)
		}
	}
	return names
}
