package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
	"gonum.org/v1/gonum/mat"
)

// The benchmarks whose names start with Wide cover shapes that nothing was tuned for. Each changes one thing in a usual case.

// measure times a job, and reports the memory that the process holds at its peak.
func measure(b *testing.B, job func()) {
	peak := watchMemory()
	for b.Loop() {
		job()
	}
	b.ReportMetric(peak(), "peak-MB")
}

// regression is the shape of a model, and its kernel.
type regression struct {
	name               string
	n, inputs, outputs int
	kernel             kernel.Kernel
}

var regressions = []regression{
	{"usual", 333, 6, 4, kernel.SE{}},
	{"n7", 7, 6, 4, kernel.SE{}},
	{"n3000", 3000, 6, 4, kernel.SE{}},
	{"inputs1", 333, 1, 4, kernel.SE{}},
	{"inputs20", 333, 20, 4, kernel.SE{}},
	{"outputs1", 333, 6, 1, kernel.SE{}},
	{"outputs12", 333, 6, 12, kernel.SE{}},
	{"matern32", 333, 6, 4, kernel.Matern32{}},
	{"matern52", 333, 6, 4, kernel.Matern52{}},
	{"periodic", 333, 6, 4, kernel.Periodic{}},
	{"linear", 333, 6, 4, kernel.Linear{}},
	{"polynomial", 333, 6, 4, kernel.Polynomial{}},
	{"sum", 333, 6, 4, kernel.Sum{kernel.SE{}, kernel.Linear{}}},
	{"product", 333, 6, 4, kernel.Product{kernel.SE{}, kernel.Periodic{}}},
}

// data returns noisy sines of random mixtures of the inputs.
func (r regression) data() gpmodel.Data {
	random := rand.New(rand.NewPCG(1, 2))
	normal := func(rows, cols int) *mat.Dense {
		m := mat.NewDense(rows, cols, nil)
		m.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, m)
		return m
	}
	x, y := normal(r.n, r.inputs), &mat.Dense{}
	y.Mul(x, normal(r.inputs, r.outputs))
	y.Apply(func(_, _ int, s float64) float64 {
		return math.Sin(s/math.Sqrt(float64(r.inputs))) + 0.02*random.NormFloat64()
	}, y)
	return gpmodel.Data{X: x, Y: y}
}

// prior returns the process with its hyperparameters where fitting starts them.
func (r regression) prior(b *testing.B) *gpmodel.GP {
	r.n = min(r.n, 50)
	return must(gpmodel.NewLikelihood(r.data(), gpmodel.Settings{Kernel: r.kernel}))(b).GP
}

func eachRegression(b *testing.B, run func(b *testing.B, r regression)) {
	for _, r := range regressions {
		b.Run(r.name, func(b *testing.B) { run(b, r) })
	}
}

// BenchmarkWideLikelihood times one of the gradients that fitting an exact GP takes.
func BenchmarkWideLikelihood(b *testing.B) {
	eachRegression(b, func(b *testing.B, r regression) {
		likelihood := must(gpmodel.NewLikelihood(r.data(), gpmodel.Settings{Kernel: r.kernel}))(b)
		likelihood.Run()
		measure(b, likelihood.Run)
	})
}

// BenchmarkWideFit fits and conditions the default model from nothing.
func BenchmarkWideFit(b *testing.B) {
	eachRegression(b, func(b *testing.B, r regression) {
		d := r.data()
		measure(b, func() { learnLog(b, gpmodel.Auto{}, d, gpmodel.Settings{Kernel: r.kernel}) })
	})
}

// BenchmarkWideCondition times the exact posterior, for given hyperparameters.
func BenchmarkWideCondition(b *testing.B) {
	eachRegression(b, func(b *testing.B, r regression) {
		prior, d := r.prior(b), r.data()
		measure(b, func() { must(prior.Condition(d))(b) })
	})
}

// BenchmarkWidePredict times the exact posterior at a thousand points, with compiling.
func BenchmarkWidePredict(b *testing.B) {
	eachRegression(b, func(b *testing.B, r regression) {
		posterior := must(r.prior(b).Condition(r.data()))(b)
		r.n = 1000
		points := r.data().X
		measure(b, func() {
			if _, _, err := posterior.Predict(points); err != nil {
				b.Fatal(err)
			}
		})
	})
}

// plan is the shape of a closed loop, and the way to predict it.
type plan struct {
	name               string
	n, states, horizon int
	kernel             kernel.Kernel
	method             rollout.Method
}

var plans = []plan{
	{"usual", 333, 4, 40, nil, rollout.Gaussian{}},
	{"n7", 7, 4, 40, nil, rollout.Gaussian{}},
	{"n3000", 3000, 4, 40, nil, rollout.Gaussian{}},
	{"states1", 333, 1, 40, nil, rollout.Gaussian{}},
	{"states12", 333, 12, 40, nil, rollout.Gaussian{}},
	{"states16", 333, 16, 40, nil, rollout.Gaussian{}}, // 20 inputs
	{"horizon400", 333, 4, 400, nil, rollout.Gaussian{}},
	{"taylor1", 333, 4, 40, nil, rollout.Gaussian{Integrator: gauss.Taylor{}}},
	{"taylor2", 333, 4, 40, nil, rollout.Gaussian{Integrator: gauss.Taylor{Order: 2}}},
	{"unscented", 333, 4, 40, nil, rollout.Gaussian{Integrator: gauss.Unscented{}}},
	{"cubature5", 333, 4, 40, nil, rollout.Gaussian{Integrator: gauss.Cubature{Degree: 5}}},
	{"hermite3", 333, 4, 40, nil, rollout.Gaussian{Integrator: gauss.GaussHermite{Order: 3}}},
	{"montecarlo100", 333, 4, 40, nil, rollout.Gaussian{Integrator: gauss.MonteCarlo{Samples: 100}}},
	{"matern52", 333, 4, 40, kernel.Matern52{}, rollout.Gaussian{}},
	{"samples", 333, 4, 40, nil, rollout.Particles{Count: 100}},
	{"samples-matern52", 333, 4, 40, kernel.Matern52{}, rollout.Particles{Count: 100}},
	{"samples-horizon400", 333, 4, 400, nil, rollout.Particles{Count: 100}},
}

func eachPlan(b *testing.B, run func(b *testing.B, compile func() *autodiff.Objective)) {
	for _, p := range plans {
		b.Run(p.name, func(b *testing.B) {
			t := newTask(p.n, p.states)
			t.kernel = p.kernel
			loop, policy := t.loop(b, p.horizon, 10)
			run(b, func() *autodiff.Objective { return compileGradient(b, p.method, loop, policy) })
		})
	}
}

// BenchmarkWideCompile times building, differentiating and compiling the expected cost.
func BenchmarkWideCompile(b *testing.B) {
	eachPlan(b, func(b *testing.B, compile func() *autodiff.Objective) { measure(b, func() { compile() }) })
}

// BenchmarkWideGradient times the expected cost and its gradient.
func BenchmarkWideGradient(b *testing.B) {
	eachPlan(b, func(b *testing.B, compile func() *autodiff.Objective) {
		objective := compile()
		measure(b, objective.Run)
		if cost := objective.Outputs[0].Data[0]; math.IsNaN(cost) {
			b.Fatal(objective.Trace())
		}
	})
}

// smallSteps returns a scan of 40 steps, each of which has about 20 operations on small matrices for every layer.
func smallSteps(g *autodiff.Graph, weights *autodiff.Variable, points, layers int) autodiff.Expr {
	const rows = 30
	w, start := g.Var(weights), g.Fill(autodiff.Shape{Batch: 1, Rows: rows, Cols: points}, 0.1)
	order := rand.New(rand.NewPCG(1, 2)).Perm(rows)
	final, _ := autodiff.Scan(40, []autodiff.Expr{start}, nil, func(state, _ []autodiff.Expr) (next, emit []autodiff.Expr) {
		x := state[0]
		for range layers {
			a, c := x.Take(autodiff.Rows, order[:3]...).Unstack(), x.Slice(autodiff.Rows, 3, 7).Cos()
			products := a.Mul(c).Sub(c).Div(a.Square().Shift(1)).Take(autodiff.Batch, 2, 0, 1).Stack()
			mixed := w.MatMul(products).Max(g.Row(-1)).Min(g.Row(1))
			rest := x.Take(autodiff.Rows, order[mixed.Rows():]...).T().Mul(g.Row(slices.Repeat([]float64{0.9}, rows-mixed.Rows())...)).T()
			x = autodiff.Concat(autodiff.Rows, mixed, rest).Sub(x.Mean(autodiff.Rows))
		}
		return []autodiff.Expr{x}, nil
	})
	return final[0].Square().Sum()
}

// BenchmarkWideSmall shows what an operation costs apart from its arithmetic.
func BenchmarkWideSmall(b *testing.B) {
	weights := autodiff.NewVariable("weights", autodiff.FromMatrix(regression{n: 6, inputs: 12, outputs: 1}.data().X))
	compile := func(b *testing.B, points, layers int) *autodiff.Objective {
		return must(autodiff.NewObjective([]*autodiff.Variable{weights}, func(g *autodiff.Graph) autodiff.Expr {
			return smallSteps(g, weights, points, layers)
		}))(b)
	}
	for _, layers := range []int{20, 200} {
		b.Run(fmt.Sprint("compile-layers", layers), func(b *testing.B) { measure(b, func() { compile(b, 16, layers) }) })
	}
	for _, points := range []int{1, 16, 64} {
		b.Run(fmt.Sprint("gradient-points", points), func(b *testing.B) { measure(b, compile(b, points, 20).Run) })
	}
}
