package autodiff

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/gopilco/pilco/internal/parallel"
	"github.com/gopilco/pilco/internal/vec"
)

// Program is a compiled graph: a flat list of kernels over fixed buffers.
type Program struct {
	// Outputs hold the results of the last run. The next run overwrites them.
	Outputs []Value

	kernels []func() // those of calls, side by side for speed
	calls   []*call
	slow    []*call
}

// Compile builds formulas in a new graph and compiles them. What depends on constants alone is computed now.
func Compile(build func(g *Graph) []Expr) (p *Program, err error) {
	err = Try(func() { p = compile(&function{outputs: withoutUnusedRoots(build(NewGraph()), nil)}, nil, newWork()) })
	return p, err
}

// Evaluate builds formulas and returns their values.
func Evaluate(build func(g *Graph) []Expr) ([]Value, error) {
	p, err := Compile(build)
	if err != nil {
		return nil, err
	}
	p.Run()
	return p.Outputs, nil
}

// Run computes Outputs from the variables as they are now. Only the first run allocates.
func (p *Program) Run() {
	for _, kernel := range p.kernels {
		kernel()
	}
}

// Refresh takes in a change to the variables that are marked Slow. Run must follow it.
func (p *Program) Refresh() {
	for _, c := range p.slow {
		c.run()
	}
}

// Trace runs the program slowly, and returns a [*NonFinite] for the first NaN or infinity that arises, or nil.
// It stops there, which leaves Outputs unfinished.
func (p *Program) Trace() error {
	if fault := p.trace(); fault != nil {
		p.Refresh() // slow values share buffers, so one that was not reached may have been overwritten
		return fault
	}
	return nil
}

func (p *Program) trace() *NonFinite {
	for _, c := range slices.Concat(p.slow, p.calls) {
		if fault := c.check(); fault != nil {
			return fault
		}
	}
	return nil
}

// NonFinite says where a NaN or an infinity first appeared.
type NonFinite struct {
	Operation string  // the operation that made it, or the variable that holds it
	Scope     string  // the name given to Graph.Within, if any
	Step      int     // the step of the scan, counted from 1, or 0 outside one
	Value     float64 // NaN or ±Inf
}

func (f *NonFinite) Error() string {
	text := fmt.Sprintf("%s gave %v", f.Operation, f.Value)
	if f.Scope != "" {
		text += " in " + f.Scope
	}
	if f.Step > 0 {
		text += fmt.Sprintf(" at step %d", f.Step)
	}
	return text
}

// check runs the kernel, and reports a number that is not finite in its result or in a variable that it reads.
func (c *call) check() *NonFinite {
	search := func(name string, data []float64) *NonFinite {
		if i := slices.IndexFunc(data, func(x float64) bool { return math.IsNaN(x - x) }); i >= 0 {
			return &NonFinite{Operation: name, Scope: c.scope, Value: data[i]}
		}
		return nil
	}
	for _, arg := range c.reads {
		if arg.leaf != nil && !arg.constant {
			if fault := search("variable "+arg.leaf.Name, arg.leaf.Data); fault != nil {
				return fault
			}
		}
	}
	if c.trace != nil {
		return c.trace()
	}
	c.run()
	return search(c.name, c.out)
}

func newWork() []vec.Work { return make([]vec.Work, parallel.Workers()) }

// compile turns a function into a program that reads its inputs from the given memory.
func compile(f *function, inputs [][]float64, work []vec.Work) *Program {
	return compilePinned(f, inputs, joinedInPlace(f), fuse(f), work)
}

// compilePinned is compile with some nodes' results written to memory of the caller's choice.
func compilePinned(f *function, inputs [][]float64, pinned map[Expr][]float64, fused fusions, work []vec.Work) *Program {
	order := sortedBy(fused.reads, f.outputs, f.inputs)
	p, m := &Program{}, newMemory(order, slices.AppendSeq(slices.Clone(f.outputs), maps.Keys(pinned)), fused.reads)
	data := make(map[Expr][]float64, len(order)+len(inputs))
	for i, x := range f.inputs {
		data[x] = inputs[i]
	}
	for _, x := range order {
		if x.rule == nil {
			require(x.leaf != nil, "a value from inside a function was used outside it")
			data[x] = x.leaf.Data
			continue
		}
		if offset, ok := viewOf(x); ok {
			data[x] = data[x.args[0]][offset:][:x.shape.Size()]
			continue
		}
		c := &call{Node: x, reads: fused.reads(x), work: work}
		c.in, c.out = mapped(c.reads, func(arg Expr) []float64 { return data[arg] }), m.place(x, c.reads, pinned[x])
		if data[x], c.run = c.out, c.kernel(fused, x.rule == concatRule && pinned[x] != nil); x.fixed {
			p.slow = append(p.slow, c)
		} else {
			p.kernels, p.calls = append(p.kernels, c.run), append(p.calls, c)
		}
	}
	p.Refresh()
	p.Outputs = mapped(f.outputs, func(y Expr) Value { return Value{y.shape, data[y]} })
	return p
}

// kernel returns the quickest of the ways to compute a call.
func (c *call) kernel(fused fusions, joined bool) func() {
	if c.onRuns != nil {
		return c.bindBinary(fused.operand(c.args[0]), fused.operand(c.args[1]))
	}
	if o, ok := c.moved(); ok {
		return c.bindMoved(o)
	}
	if c.moves && !c.fixed && !joined && c.suitsGather() {
		return bindGather(c)
	}
	return c.bind(c)
}

func viewOf(x Expr) (offset int, ok bool) {
	if x.rule == nil || x.view == nil {
		return 0, false
	}
	return x.view(x)
}
