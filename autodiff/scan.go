package autodiff

import (
	"slices"

	"github.com/gopilco/pilco/internal/vec"
)

// Scan repeats a step that maps a state to the next one. The step is built and compiled once, whatever the
// number of steps, and what it computes without the state or the step's inputs is computed once in all.
//
// Each of inputs is a batch that is dealt out evenly to the steps. What the steps emit comes back in the same
// form, joined along the batch.
func Scan(steps int, start, inputs []Expr, step func(state, input []Expr) (next, emit []Expr)) (final, emitted []Expr) {
	require(steps > 0 && len(start) > 0, "a scan needs a state and at least one step")
	require(!slices.Contains(slices.Concat(start, inputs), nil), "a scan got a nil argument")
	g := start[0].graph
	l := loop{steps: steps, start: start, inputs: inputs, state: g.placeholders(start), input: g.dealt(inputs, steps)}
	l.next, l.emit = step(slices.Clone(l.state), slices.Clone(l.input))
	require(!slices.Contains(slices.Concat(l.next, l.emit), nil), "a scan's step returned a nil formula")
	results := withoutUnusedRoots(slices.Concat(l.next, l.emit), nil)
	l.next, l.emit = results[:len(l.next)], results[len(l.next):]
	final, _, emitted = l.unpack(l.pack())
	return final, emitted
}

// dealt returns a placeholder for one step's share of each batch.
func (g *Graph) dealt(batches []Expr, steps int) []Expr {
	return mapped(batches, func(x Expr) Expr {
		require(x.shape.Batch%steps == 0, "a batch of %d cannot be dealt out to %d steps", x.shape.Batch, steps)
		return g.placeholder(x.shape.with(Batch, x.shape.Batch/steps))
	})
}

// loop is a scan laid open.
type loop struct {
	steps           int
	reverse         bool   // the last step runs first
	start, inputs   []Expr // the scan's arguments
	state, input    []Expr // placeholders for their values at one step
	next, add, emit []Expr // the step's results; those in add are summed over the steps
}

// pack returns the scan as one node: a row that holds the final state, the sums and all that was emitted.
func (l loop) pack() Expr {
	require(slices.Equal(mapped(l.next, Expr.Shape), mapped(l.state, Expr.Shape)), "a step turned a state of shapes %v into %v",
		mapped(l.state, Expr.Shape), mapped(l.next, Expr.Shape))
	body, captured := capture(slices.Concat(l.state, l.input), slices.Concat(l.next, l.add, l.emit))
	attr := []int{l.steps, flag(l.reverse), len(l.state), len(l.input), len(l.add)}
	return operation{scanRule, attr, body}.apply(slices.Concat(l.start, l.inputs, captured)...)
}

// loopOf reads a loop off a scan's operation, with the given nodes in place of its body's.
func loopOf(op operation, args, inputs, outputs []Expr) loop {
	states, dealt, sums := op.attr[2], op.attr[2]+op.attr[3], op.attr[2]+op.attr[4]
	l := loop{
		steps: op.attr[0], reverse: op.attr[1] != 0,
		state: inputs[:states], input: inputs[states:dealt],
		next: outputs[:states], add: outputs[states:sums], emit: outputs[sums:],
	}
	if args != nil {
		l.start, l.inputs = args[:states], args[states:dealt]
	}
	return l
}

// shapes returns the shapes of the parts of the packed result.
func (l loop) shapes() []Shape {
	return append(mapped(slices.Concat(l.next, l.add), Expr.Shape),
		mapped(l.emit, func(x Expr) Shape { return x.shape.with(Batch, x.shape.Batch*l.steps) })...)
}

// apart cuts a row into values of the given shapes.
func apart(row Expr, shapes []Shape) []Expr {
	end := 0
	return mapped(shapes, func(s Shape) Expr {
		end += s.Size()
		return row.Slice(Cols, end-s.Size(), end).Reshape(s)
	})
}

func (l loop) unpack(packed Expr) (final, sums, emitted []Expr) {
	parts := apart(packed, l.shapes())
	return parts[:len(l.next)], parts[len(l.next):][:len(l.add)], parts[len(l.next)+len(l.add):]
}

// step returns which step is the kth to run.
func (l loop) step(k int) int {
	if l.reverse {
		return l.steps - 1 - k
	}
	return k
}

var scanRule = new(rule)

func init() {
	scanRule.define(rule{
		name: "scan", arity: variadic, attrs: 5, bind: bindScan, expand: unroll, linearize: linearizeScan,
		infer: func(op operation, _ []Shape) Shape {
			size := 0
			for _, s := range loopOf(op, nil, op.body.inputs, op.body.outputs).shapes() {
				size += s.Size()
			}
			return Shape{1, 1, size}
		},
	})
}

func unroll(y Expr) Expr {
	l := loopOf(y.operation, y.args, y.body.inputs, y.body.outputs)
	state, sums, captured := l.start, make([]Expr, len(l.add)), y.args[len(l.start)+len(l.inputs):]
	emitted := mapped(l.emit, func(Expr) []Expr { return make([]Expr, l.steps) })
	for k := range l.steps {
		t := l.step(k)
		input := mapped(l.inputs, func(x Expr) Expr {
			share := x.shape.Batch / l.steps
			return x.Slice(Batch, t*share, (t+1)*share)
		})
		step := loopOf(y.operation, nil, y.body.inputs, y.body.apply(slices.Concat(state, input, captured)...))
		state = step.next
		for i, x := range step.add {
			sums[i] = Total(sums[i], x)
		}
		for i, x := range step.emit {
			emitted[i][t] = x
		}
	}
	return Concat(Cols, mapped(slices.Concat(state, sums, slices.Concat(emitted...)), Expr.Flat)...)
}

// linearizeScan returns a scan that also records what its step's gradient needs.
// Its gradient is a scan in the other direction over that record.
func linearizeScan(y Expr, active []bool) Expr {
	g, states, dealt := y.graph, y.attr[2], y.attr[2]+y.attr[3]
	inputs := append(g.placeholders(y.body.inputs[:dealt]), y.args[dealt:]...)
	wrt, targets := slices.Clone(inputs[:states]), slices.Clone(y.args[:states])
	activeInputs := 0
	for i := states; i < len(inputs); i++ {
		if active[i] && !slices.Contains(wrt, inputs[i]) {
			wrt, targets, activeInputs = append(wrt, inputs[i]), append(targets, y.args[i]), activeInputs+flag(i < dealt)
		}
	}
	outputs := y.body.apply(inputs...)
	seeds := g.placeholders(outputs)
	values, gradients := pullback(outputs, seeds, wrt)

	forward := loopOf(y.operation, y.args, inputs, values)
	adjoint, needed := capture(seeds, gradients)
	recorded := toRecord(inputs[:dealt], needed)
	recording := forward
	if len(recorded) > 0 { // in one row, which takes one copy
		recording.emit = append(slices.Clone(forward.emit), Concat(Cols, mapped(recorded, Expr.Flat)...))
	}
	packed := recording.pack()
	_, _, record := recording.unpack(packed)

	return withGradient(packed.Slice(Cols, 0, y.Cols()), targets, func(seed Expr) []Expr {
		final, sums, emitted := forward.unpack(seed)
		back := loop{steps: forward.steps, reverse: !forward.reverse, start: final, state: g.placeholders(final)}
		back.inputs = slices.Concat(emitted, record[len(forward.emit):])
		back.input = g.dealt(back.inputs, back.steps)
		given := identities(y.args[dealt:])
		if len(recorded) > 0 {
			for i, part := range apart(back.input[len(emitted)], mapped(recorded, Expr.Shape)) {
				given[recorded[i]] = part
			}
		}
		results := adjoint.apply(slices.Concat(back.state, sums, back.input[:len(emitted)], g.replay(needed, given, nil))...)
		back.next, back.emit, back.add = results[:states], results[states:][:activeInputs], results[states+activeInputs:]
		starts, captured, dealtOut := back.unpack(back.pack())
		return slices.Concat(starts, dealtOut, captured)
	})
}

func bindScan(c *call) func() {
	l := loopOf(c.operation, c.args, c.body.inputs, c.body.outputs)
	states, dealt := len(l.state), len(l.state)+len(l.input)
	rest := c.out
	parts := mapped(l.shapes(), func(s Shape) (part []float64) {
		part, rest = rest[:s.Size()], rest[s.Size():]
		return part
	})
	memory := slices.Clone(c.in)
	for i, x := range c.body.inputs[:dealt] {
		memory[i] = make([]float64, x.shape.Size())
	}
	body := compile(c.body, memory, c.work)

	run := func(step func() *NonFinite) *NonFinite {
		for i, start := range c.in[:states] {
			copy(parts[i], start)
		}
		for _, sum := range parts[states:][:len(l.add)] {
			clear(sum)
		}
		for k := range l.steps {
			t := l.step(k)
			for i, input := range memory[:dealt] {
				if i < states {
					copy(input, parts[i])
				} else {
					copy(input, c.in[i][t*len(input):])
				}
			}
			if fault := step(); fault != nil {
				fault.Step = t + 1
				return fault
			}
			for i, result := range body.Outputs {
				switch part := parts[i]; {
				case i < states:
					copy(part, result.Data)
				case i < states+len(l.add):
					vec.Add(part, part, result.Data)
				default:
					copy(part[t*len(result.Data):], result.Data)
				}
			}
		}
		return nil
	}
	c.trace = func() *NonFinite { return run(body.trace) }
	plain := func() *NonFinite { body.Run(); return nil }
	return func() { _ = run(plain) }
}
