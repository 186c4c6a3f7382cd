package autodiff

import (
	"maps"
	"slices"
)

// Listing is a function of one argument as plain data, for storing and for printing in other languages.
// Its first instruction is the argument and its last the result.
type Listing []Instruction

// Instruction is one node of a Listing.
type Instruction struct {
	// Op is "input", "constant", or the name of a basic operation.
	Op    string `json:"op"`
	Shape [3]int `json:"shape"`
	// Args are the positions of earlier instructions.
	Args []int `json:"args,omitempty"`
	// Attr holds the operation's settings, such as an axis.
	Attr []int `json:"attr,omitempty"`
	// Data holds a constant's entries.
	Data []float64 `json:"data,omitempty"`
}

// Freeze lists f in basic operations. Variables keep the values that they have now, and all that
// does not depend on the argument is folded into constants.
func Freeze(argument Shape, f func(x Expr) Expr) (listing Listing, err error) {
	err = Try(func() {
		x := NewGraph().placeholder(argument)
		body, captured := capture([]Expr{x}, expanded([]Expr{f(x)}))
		constants := compile(&function{outputs: captured}, nil, newWork())
		constants.Run()
		positions := map[Expr]int{}
		list := func(x Expr, as Instruction) {
			as.Shape, positions[x] = [3]int(x.shape.dims()), len(listing)
			listing = append(listing, as)
		}
		list(x, Instruction{Op: "input"})
		for i, x := range captured {
			list(x, Instruction{Op: "constant", Data: slices.Clone(constants.Outputs[i].Data)})
		}
		for _, x := range sorted(body.outputs, body.inputs) {
			list(x, Instruction{Op: x.name, Attr: x.attr, Args: mapped(x.args, func(arg Expr) int { return positions[arg] })})
		}
	})
	return listing, err
}

// BasicOperations returns the names of the operations that a Listing can hold.
func BasicOperations() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(rules)), func(name string) bool { return rules[name].expand != nil })
}

// Limits on a Listing, which bound the time and the memory that one from a file can take.
const (
	MaxInstructions = 20_000
	maxArguments    = 256 // of one instruction; Gorgonia's time grows with their square
	// MaxTraffic is the most entries that all the instructions together read and write.
	MaxTraffic = 1 << 23
)

// Apply returns the listed function of x. It checks every instruction, so the listing may come from a file.
func (l Listing) Apply(x Expr) Expr {
	require(len(l) > 0 && len(l) <= MaxInstructions, "the listing has %d instructions, and must have 1 to %d", len(l), MaxInstructions)
	nodes, traffic, touched := make([]Expr, len(l)), 0, 0
	touch := func(x Expr) Expr {
		traffic, touched = traffic+x.shape.Size(), touched+1
		require(touched <= 3*MaxInstructions, "the listing has more than the %d results and arguments allowed", 3*MaxInstructions)
		require(traffic <= MaxTraffic, "the listing reads and writes more than the %d numbers allowed", MaxTraffic)
		return x
	}
	for i, in := range l {
		switch r := rules[in.Op]; in.Op {
		case "input":
			nodes[i] = x
		case "constant":
			require(len(in.Data) == shapeOf(in.Shape[:]).Size(), "instruction %d has %d numbers for a %v constant", i, len(in.Data), shapeOf(in.Shape[:]))
			nodes[i] = x.graph.Const(Value{shapeOf(in.Shape[:]), in.Data})
		default:
			require(r != nil && r.expand == nil, "instruction %d has the unknown operation %q", i, in.Op)
			require(len(in.Args) <= maxArguments, "instruction %d has more than the %d arguments allowed", i, maxArguments)
			require(r.attrs == variadic || r.attrs == len(in.Attr), "instruction %d has %d attributes for %s", i, len(in.Attr), in.Op)
			nodes[i] = r.with(in.Attr...).apply(mapped(in.Args, func(k int) Expr {
				require(k >= 0 && k < i, "instruction %d refers to instruction %d", i, k)
				return touch(nodes[k])
			})...)
		}
		require(touch(nodes[i]).shape == shapeOf(in.Shape[:]), "instruction %d gives a %v value, not %v", i, nodes[i].shape, shapeOf(in.Shape[:]))
	}
	return nodes[len(l)-1]
}
