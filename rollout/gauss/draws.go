package gauss

import (
	"math/rand/v2"
	"slices"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/internal/parallel"
)

// maxDraws bounds the numbers in one Draws at 1 GiB.
const maxDraws = 1 << 27

// Draws holds the random inputs of a graph. They stay as they are until Redraw.
type Draws struct {
	graph  *autodiff.Graph
	seed   uint64
	chunks [][]float64 // each has a random stream of its own, so that any core can fill it
	count  float64
	// Obstacle is set by a [Sampler] that cannot draw functions, to say why.
	Obstacle string
}

// NewDraws returns an empty set of draws for a graph. The seed decides their first values.
func NewDraws(g *autodiff.Graph, seed uint64) *Draws { return &Draws{graph: g, seed: seed} }

// Graph returns the graph that the draws are inputs of.
func (d *Draws) Graph() *autodiff.Graph { return d.graph }

// Normal returns a new input of independent standard normal numbers.
func (d *Draws) Normal(batch, rows, cols int) autodiff.Expr {
	if d.count += float64(batch) * float64(rows) * float64(cols); d.count > maxDraws {
		autodiff.Failf("gauss: %.3g random numbers are needed, and %d are allowed; use fewer samples", d.count, maxDraws)
	}
	v := autodiff.Zeros(batch*rows, cols)
	v.Batch, v.Rows = batch, rows
	first := len(d.chunks)
	d.chunks = slices.AppendSeq(d.chunks, slices.Chunk(v.Data, 1<<13))
	d.fill(first)
	return d.graph.Var(autodiff.NewVariable("draws", v))
}

// Redraw gives every input the values that NewDraws would have given it with this seed.
func (d *Draws) Redraw(seed uint64) {
	d.seed = seed
	d.fill(0)
}

func (d *Draws) fill(first int) {
	parallel.For(len(d.chunks)-first, func(_, i int) {
		seeds := rand.NewPCG(d.seed, uint64(first+i))
		random, chunk := rand.New(rand.NewPCG(seeds.Uint64(), seeds.Uint64())), d.chunks[first+i]
		for k := range chunk {
			chunk[k] = random.NormFloat64()
		}
	})
}

// Sampler is a noisy Map whose noise is doubt about one function, as a Gaussian process's is.
type Sampler interface {
	Map
	// Sample returns a map of the given number of rows, in which each row meets a function of its own, the same at
	// every call. What cannot be drawn as a function stays in the variance.
	Sample(d *Draws, rows int) Map
	// Expected returns the mean function.
	Expected() Map
}

// Sample returns f with function samples in place of each [Sampler] that it is made of.
// It looks inside the compositions of this package; any other must be a Sampler itself.
func Sample(f Map, d *Draws, rows int) Map {
	return replaceSamplers(f, d.graph, func(s Sampler) Map { return s.Sample(d, rows) })
}

// Expected returns the mean of f, as [MeanOf] does, but spares each [Sampler] in it the work on its variance.
func Expected(f Map) Func {
	return func(x autodiff.Expr) autodiff.Expr { return MeanOf(replaceSamplers(f, x.Graph(), Sampler.Expected))(x) }
}

func replaceSamplers(f Map, g *autodiff.Graph, with func(Sampler) Map) Map {
	each := func(parts []Map) (replaced []Map) {
		for _, part := range parts {
			replaced = append(replaced, replaceSamplers(part, g, with))
		}
		return replaced
	}
	switch f := f.(type) {
	case Sampler:
		return with(f)
	case Chain:
		return Chain(each(f))
	case Stack:
		return Stack(each(f))
	case Apart:
		return Apart(each(f))
	case Sum:
		return Sum(each(f))
	case Append:
		return Append{replaceSamplers(f.Map, g, with)}
	case Named:
		return Named{f.Name, replaceSamplers(f.Map, g, with), f.Outputs}
	case Lazy:
		return replaceSamplers(f(g), g, with)
	}
	return f
}
