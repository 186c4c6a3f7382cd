package export

import (
	"math/rand/v2"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/rollout"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// awkward has names that would end a comment, join lines, form trigraphs or collide as identifiers.
var awkward = envs.Spec{
	Signals: []envs.Signal{
		{Name: "θ */ int x; /*", Unit: "rad??/\n#error\\", Angle: true}, {Name: "int-x", Unit: "\x00\xff%d{{.}}\u202e"}, {Name: "温度*"},
	},
	Actions:  []envs.Action{{Name: "heater", Lower: 20, Upper: 100}, {Name: "Heater", Lower: -1, Upper: 1}},
	TimeStep: 0.05,
}

// untrained returns a policy of a kind, with random parameters of a size that makes it far from constant.
func untrained(kind policy.Kind, delay, history int) *policy.Stored {
	s, random := rollout.State{Spec: awkward, Delay: delay, History: history}, rand.New(rand.NewPCG(1, 2))
	p := policy.Bounded{Limits: policy.Squash{Lower: []float64{20, -1}, Upper: []float64{100, 1}}}
	for range s.Dim() + 1 {
		p.Center, p.Spread = append(p.Center, random.NormFloat64()), append(p.Spread, 50+random.Float64())
	}
	p.Inner = kind(policy.Setup{Samples: [][]float64{make([]float64, s.Dim()+1)}, Actions: 2, Random: random})
	for _, v := range p.Variables() {
		for i := range v.Data {
			v.Data[i] = random.Float64() - 0.3
		}
	}
	return must(policy.Store(s.Spec, s.Memory(), func(x autodiff.Expr) autodiff.Expr {
		state := s.Observe(x)
		features, _ := s.Features().At(state)
		action, _ := p.At(features)
		return autodiff.Concat(autodiff.Cols, action, s.Remember(state, action))
	}))
}

// everyOperation returns a policy that uses each printed operation, along each axis, and shows every result as an action.
func everyOperation() *policy.Stored {
	spec := envs.Spec{Signals: awkward.Signals, TimeStep: 1}
	s := must(policy.Store(spec, nil, func(x autodiff.Expr) autodiff.Expr {
		g := x.Graph()
		y, size := x.Take(autodiff.Cols, 2, 0, 1), x.Abs().Shift(0.5)
		cube := x.T().MatMul(g.Row(1, -2, 0.3, 0.7, 1.1, -0.4, 0.9, 0.2)).Reshape(autodiff.Shape{Batch: 2, Rows: 3, Cols: 4}).Sin()
		matrix := cube.Slice(autodiff.Batch, 1, 2)
		results := []autodiff.Expr{
			x.Sub(y).Div(size), x.Max(y), x.Mul(y), x.Mul(y.Col(0)), size.Pow(y.Tanh()), x.Atan2(y), x.Cos().Exp(), size.Log(), size.Sqrt(),
			x.NormalCDF(), x.Scale(4).NormalCDF(), x.Positive(), x.Floor(), x.Diagonal(), x.Col(1).Take(autodiff.Rows, 0, 0),
			cube.T(), cube.MatMul(matrix.T()), matrix.T().MatMul(cube), x.MatMul(matrix).Scale(1.0 / 3), x.Scale(1.0 / 7).MatMul(matrix),
			x.T().Broadcast(cube.Shape()),
		}
		for _, axis := range []autodiff.Axis{autodiff.Batch, autodiff.Rows, autodiff.Cols} {
			taken := cube.Take(axis, 1, 0, 1)
			_, put := autodiff.Pullback(func(y autodiff.Expr) autodiff.Expr { return y.Take(axis, 1, 0, 1) }, cube, taken)
			results = append(results, cube.Sum(axis), cube.Slice(axis, 1, 2), taken, put, autodiff.Concat(axis, cube, taken, cube.Sum(axis)))
		}
		for i := range results {
			results[i] = results[i].Flat()
		}
		return autodiff.Concat(autodiff.Cols, results...)
	}))
	for i := range s.Step[len(s.Step)-1].Shape[2] {
		s.Spec.Actions = append(s.Spec.Actions, envs.Action{Name: "u" + number(float64(i)), Lower: -100, Upper: 100})
	}
	return s
}

// plain returns a policy of two actions from a formula.
func plain(f func(x autodiff.Expr) autodiff.Expr) *policy.Stored {
	return must(policy.Store(awkward, nil, f))
}

func policies() map[string]*policy.Stored {
	return map[string]*policy.Stored{
		"linear": untrained(policy.NewLinear, 0, 0), "rbf": untrained(policy.NewRBF(7), 0, 0),
		"mlp with delay": untrained(policy.NewMLP(5, 4), 2, 0), "rbf with delay and history": untrained(policy.NewRBF(5), 1, 2),
		"local": untrained(policy.NewLocal(6), 0, 0), "local with delay": untrained(policy.NewLocal(3), 1, 0),
		"every operation": everyOperation(),
		"constant":        plain(func(x autodiff.Expr) autodiff.Expr { return x.Graph().Row(30, 5) }),
		"not finite": plain(func(x autodiff.Expr) autodiff.Expr {
			x = x.Slice(autodiff.Cols, 0, 2)
			return x.Log().Max(x).Min(x.Reciprocal())
		}),
	}
}
