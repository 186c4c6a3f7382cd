package ekf_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/gpmodel/ekf"
	"github.com/gopilco/pilco/internal/reference"
)

// linearSystem has a whitened component that moves, one that does not, and a plain one that moves.
//
//	x′ = Ax + t·e₅    y = Cx + u
type linearSystem struct{ a, c, cov, process *mat.Dense }

var linearMean, linearRelaxation = []float64{1, -1, 0.5, 2, 0}, []float64{0.1, 0.1, 0.3, 0, 0}

func newLinearSystem() linearSystem {
	return linearSystem{
		a:   dense([][]float64{{0.9, 0.2, 0.1, 0, -0.3}, {-0.1, 0.8, 0, 0.4, 0}, {0, 0, 1, 0, 0}, {0.3, 0, -0.2, 0.7, 0.1}, {0, 0.5, 0, -0.2, 0.6}}),
		c:   dense([][]float64{{1, 0, 0.5, 0, 1}, {0, -1, 1, 2, 0}}),
		cov: dense([][]float64{{2, 0.5, 0, 0, 0}, {0.5, 1, 0, 0, 0}, {0, 0, 3, 0, 0}, {0, 0, 0, 1, -0.2}, {0, 0, 0, -0.2, 0.5}}),
		process: dense([][]float64{
			{0.1, 0.02, 0, 0, 0}, {0.02, 0.2, 0, 0, 0}, {0, 0, 0.05, 0, 0}, {0, 0, 0, 0.1, 0}, {0, 0, 0, 0, 0.3},
		}),
	}
}

const linearNoise, linearSampleTime = 0.2, 0.25

var linearSpans = map[string][2]int{"p": {0, 2}, "q": {2, 3}, "r": {3, 5}}

func part(g *autodiff.Graph, m mat.Matrix, rows, cols [2]int) expr {
	return g.Const(autodiff.FromMatrix(m)).Slice(autodiff.Rows, rows[0], rows[1]).Slice(autodiff.Cols, cols[0], cols[1])
}

func (l linearSystem) model() ekf.Model {
	m := ekf.Model{Inputs: 2, SampleTime: linearSampleTime}
	for _, name := range []string{"p", "q", "r"} {
		at := linearSpans[name]
		m.Components = append(m.Components, ekf.Component{Name: name, Kind: ekf.PriorFunc(func(g *autodiff.Graph) ekf.Prior {
			return ekf.Prior{
				Mean: g.Row(linearMean[at[0]:at[1]]...), Cov: part(g, l.cov, at, at), ProcessNoise: part(g, l.process, at, at),
				Relaxation: linearRelaxation[at[0]], Whiten: name != "r",
			}
		})})
	}
	times := func(s ekf.State, m mat.Matrix) expr {
		return s.Value(ekf.All).MatMul(s.Graph().Const(autodiff.FromMatrix(m)).T())
	}
	m.Measurement = func(s ekf.State) (mean, noise expr) {
		return times(s, l.c).Add(s.Input()), s.Graph().Eye(2).Scale(linearNoise)
	}
	m.Dynamics = func(s ekf.State) ekf.ByName {
		next := times(s, l.a).Add(s.Graph().Row(0, 0, 0, 0, 1).Mul(s.Time()))
		return ekf.ByName{"p": next.Slice(autodiff.Cols, 0, 2), "r": next.Slice(autodiff.Cols, 3, 5)}
	}
	return m
}

// batch returns the distribution of all the steps' states, one after the other, given the first few measurements.
func (l linearSystem) batch(inputs, measured *mat.Dense, seen int) (*mat.VecDense, *mat.Dense) {
	const n, m = 5, 2
	steps, _ := inputs.Dims()
	mean, cov, observe := mat.NewVecDense(n*steps, nil), mat.NewDense(n*steps, n*steps, nil), mat.NewDense(m*seen, n*steps, nil)
	for k := range steps {
		// One linear map and one addition of noise extend the states so far by the next.
		extend, noise, shift := mat.NewDense(n*steps, n*steps, nil), mat.NewDense(n*steps, n*steps, nil), mat.NewVecDense(n*steps, nil)
		for i := range n * k {
			extend.Set(i, i, 1)
		}
		for i, lost := range linearRelaxation {
			kept, process := math.Sqrt(1-lost), 1.0
			if k == 0 {
				kept, lost, process = 0, 1, 0
			}
			shift.SetVec(n*k+i, (1-kept)*linearMean[i]+kept*float64(i/4*(k-1))*linearSampleTime)
			for j := range n {
				noise.Set(n*k+i, n*k+j, lost*l.cov.At(i, j)+process*l.process.At(i, j))
				extend.Set(n*k+i, n*max(k-1, 0)+j, kept*l.a.At(i, j))
			}
		}
		mean.MulVec(extend, mat.VecDenseCopyOf(mean))
		mean.AddVec(mean, shift)
		cov.Product(extend, mat.DenseCopyOf(cov), extend.T())
		cov.Add(cov, noise)
		if k < seen {
			observe.Slice(m*k, m*k+m, n*k, n*k+n).(*mat.Dense).Copy(l.c)
		}
	}
	var cross, s, gain, drop mat.Dense
	var surprise, move mat.VecDense
	cross.Mul(observe, cov)
	s.Mul(&cross, observe.T())
	surprise.MulVec(observe, mean)
	for i := range m * seen {
		s.Set(i, i, s.At(i, i)+linearNoise)
		surprise.SetVec(i, measured.At(i/m, i%m)-inputs.At(i/m, i%m)-surprise.AtVec(i))
	}
	must(0, gain.Solve(&s, &cross))
	move.MulVec(gain.T(), &surprise)
	drop.Mul(gain.T(), &cross)
	mean.AddVec(mean, &move)
	cov.Sub(cov, &drop)
	return mean, cov
}

func normals(seed uint64, rows, cols int) *mat.Dense {
	random, m := rand.New(rand.NewPCG(seed, 0)), mat.NewDense(rows, cols, nil)
	m.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, m)
	return m
}

// moments lists an estimate's mean and covariance.
func moments(e ekf.Estimate, name string) []float64 {
	return append(must(e.State(name)), entries(must(e.Covariance(name)))...)
}

func TestFilterAndSmootherEqualBatchConditioning(t *testing.T) {
	const steps = 6
	l, inputs, measured := newLinearSystem(), normals(1, steps, 2), normals(2, steps, 2)
	record := must(must(ekf.New(l.model())).Run(inputs, measured))
	smoothed := must(record.Smooth())
	check := func(what string, e ekf.Estimate, k, seen int) {
		mean, cov := l.batch(inputs, measured, seen)
		for name, at := range map[string][2]int{ekf.All: {0, 5}, "p": linearSpans["p"], "r": linearSpans["r"]} {
			from, to := 5*k+at[0], 5*k+at[1]
			want := append(entries(mean.SliceVec(from, to)), entries(cov.Slice(from, to, from, to))...)
			reference.Near(t, what+" "+name, moments(e, name), want, 1e-11)
		}
	}
	for k := range steps {
		check("filtered", record.Filtered[k], k, k+1)
		check("smoothed", smoothed[k], k, steps)
		if k > 0 {
			check("predicted", record.Predicted[k], k, k)
		}
	}
}

func TestUpdateIsCorrectThenStep(t *testing.T) {
	m, inputs, measured := newLinearSystem().model(), normals(1, 5, 2), normals(2, 5, 2)
	together, apart, sum := must(ekf.New(m)), must(ekf.New(m)), 0.0
	for k := range 5 {
		sum += must(together.Update(inputs.RawRowView(k), measured.RawRowView(k))).LogLikelihood
	}
	near(t, "log-likelihood", must(apart.Run(inputs, measured)).LogLikelihood, sum, 1e-13)
	reference.Near(t, "moments", moments(apart.Estimate(), ekf.All), moments(together.Estimate(), ekf.All), 1e-13)
	if apart.Steps() != 5 || together.Steps() != 5 {
		t.Errorf("the filters took %d and %d steps, want 5", apart.Steps(), together.Steps())
	}
}

func TestPredictionForetellsTheCorrection(t *testing.T) {
	l, u, y := newLinearSystem(), []float64{0.3, -1}, []float64{2, 1}
	f := must(ekf.New(l.model()))
	must(f.Update(y, u))
	want, p := mat.NewVecDense(5, must(f.State(ekf.All))), must(f.Predict(u))
	innovation := must(f.Correct(u, y))
	var move mat.VecDense
	move.MulVec(p.Gain, mat.NewVecDense(2, innovation.Error))
	want.AddVec(want, &move)
	reference.Near(t, "innovation", innovation.Error, []float64{y[0] - p.Mean[0], y[1] - p.Mean[1]}, 1e-13)
	reference.Near(t, "its covariance", innovation.Cov, entries(p.Cov), 1e-13)
	reference.Near(t, "Jacobian", entries(p.Jacobian), entries(l.c), 1e-13)
	reference.Near(t, "state", must(f.State(ekf.All)), entries(want), 1e-13)
}

// The supplied Jacobians are those of another system, so the covariance must be that system's.
func TestSuppliedJacobiansAreUsed(t *testing.T) {
	other := newLinearSystem()
	other.a.Set(0, 2, -0.7)
	other.c.Set(1, 0, 3)
	partials := func(s ekf.State, m mat.Matrix, rows [2]int) ekf.ByName {
		byName := ekf.ByName{}
		for name, cols := range linearSpans {
			byName[name] = part(s.Graph(), m, rows, cols)
		}
		return byName
	}
	m := newLinearSystem().model()
	m.MeasurementJacobian = func(s ekf.State) ekf.ByName { return partials(s, other.c, [2]int{0, 2}) }
	m.DynamicsJacobian = func(s ekf.State) map[string]ekf.ByName {
		return map[string]ekf.ByName{"p": partials(s, other.a, linearSpans["p"]), "r": partials(s, other.a, linearSpans["r"])}
	}
	got, want := must(ekf.New(m)), must(ekf.New(other.model()))
	must(got.Run(normals(1, 4, 2), normals(2, 4, 2)))
	must(want.Run(normals(1, 4, 2), normals(2, 4, 2)))
	reference.Near(t, "covariance", entries(must(got.Covariance(ekf.All))), entries(must(want.Covariance(ekf.All))), 1e-12)
}
