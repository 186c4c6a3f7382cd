package autodiff

import (
	"math"
	"slices"

	"github.com/gopilco/pilco/internal/vec"
)

// Bumps evaluates weighted sums of squared exponentials at the P rows of x. For each of E outputs, with
//
//	kᵢ = exp(logHeight − ½ ‖(x − zᵢ)/lengthscales‖²)
//
// it returns Σ weightsᵢ kᵢ and, if a root R is given, ‖Rk‖². Both are P×E.
//
// The shapes are z: n×D, lengthscales: E×1×D, logHeight: E×1×1, weights: E×1×n, and root: E×n×n, lower triangular,
// or nil. With no root, each point may have weights of its own: E×P×n.
// The gradient for x comes with the value, with no P×n matrix stored.
func Bumps(x, z, lengthscales, logHeight, weights, root Expr) (sum, explained Expr) {
	// With the precision p, the exponent is (−½ p·x², x, 1) times a table whose columns are (1, pz, logHeight − ½ p·z²).
	// Centring keeps its terms from cancelling far from the origin.
	center, precision := z.Mean(Rows), lengthscales.Square().Reciprocal()
	z = z.Sub(center).T()
	offsets := logHeight.Sub(precision.MatMul(z.Square()).Scale(0.5))
	table := Concat(Rows, x.graph.Fill(offsets.shape, 1), z.Mul(precision.T()), offsets)
	args := []Expr{x.Sub(center), precision, table, weights}
	if root == nil {
		y := bumpsRule.with(0).apply(args...)
		if x.Rows() == 1 { // nothing is gained by fusing, and so a policy gives the same bits as its frozen form
			y = y.expand(y)
		}
		return y.T(), nil
	}
	y, outputs := bumpsRule.with(0).apply(append(args, root)...), table.shape.Batch
	return y.Slice(Rows, 0, outputs).T(), y.Slice(Rows, outputs, 2*outputs).T()
}

// withoutUnusedRoots returns the same formulas, in which a Bumps whose second result is unused has no root.
// That leaves n operations for each point, where there were n².
func withoutUnusedRoots(ys, stop []Expr) []Expr {
	isSum := func(x Expr) bool {
		if x.rule != sliceRule || x.args[0].rule != bumpsRule || len(x.args[0].args) <= bumpsRoot {
			return false
		}
		return x.args[0].attr[0] == 0 && slices.Equal(x.attr, []int{int(Rows), 0, x.args[0].Rows() / 2})
	}
	order, used := sorted(ys, stop), setOf(stop)
	for _, x := range order {
		for _, arg := range x.args {
			if arg.rule == bumpsRule && !isSum(x) {
				used[arg] = true
			}
		}
	}
	onlySum := func(x Expr) bool { return isSum(x) && !used[x.args[0]] && !slices.Contains(ys, x.args[0]) }
	if !slices.ContainsFunc(order, onlySum) {
		return ys
	}
	return ys[0].graph.replay(ys, identities(stop), func(old, x Expr) Expr {
		if onlySum(old) {
			return bumpsRule.with(0).apply(x.args[0].args[:bumpsRoot]...)
		}
		return x
	})
}

// bumpsRule gives a row for each output's sum and then, with a root, one for each ‖Rk‖².
var bumpsRule = new(rule)

// The positions of its arguments after the points.
const (
	bumpsPrecision = 1 + iota
	bumpsTable
	bumpsWeights
	bumpsRoot
)

func init() { bumpsRule.pointwise("bumps", bumpsOutputs, bumpsFormula, bindBumps) }

func bumpsOutputs(args []Shape) int {
	p, d, outputs, n := args[0].Rows, args[0].Cols, args[bumpsTable].Batch, args[bumpsTable].Cols
	want := []Shape{{1, p, d}, {outputs, 1, d}, {outputs, d + 2, n}, {outputs, 1, n}, {outputs, n, n}}[:len(args)]
	if len(args) == bumpsRoot && args[bumpsWeights].Rows > 1 {
		want[bumpsWeights].Rows = p
	}
	require(slices.Equal(args, want), "bumps got the shapes %v, and needs %v", args, want)
	return outputs * (len(args) - bumpsWeights)
}

func bumpsFormula(x Expr, data []Expr) (values, slopes Expr) {
	precision, table, weights := data[0], data[1], data[2]
	square := precision.Scale(-0.5).MatMul(x.T().Square())
	lifted := Concat(Rows, square, x.T().Broadcast(square.shape.with(Rows, x.Cols())), x.graph.Fill(square.shape, 1))
	k := table.T().MatMul(lifted).Exp()
	terms := weights.T().Mul(k)
	if values = terms.Sum(Rows).Stack(); weights.Rows() == 1 {
		values = weights.MatMul(k).Stack()
	}
	// The slope of a term tᵢ is tᵢ p(zᵢ − x).
	slope := func(terms Expr) Expr {
		sums := table.Slice(Rows, 0, 1+x.Cols()).MatMul(terms)
		return sums.Slice(Rows, 1, sums.Rows()).Sub(precision.T().Mul(x.T()).Mul(sums.Slice(Rows, 0, 1)))
	}
	if len(data) < bumpsRoot {
		return values, slope(terms)
	}
	root := data[bumpsRoot-1]
	v := root.MulLower(k)
	return Concat(Rows, values, v.Square().Sum(Rows).Stack()), Concat(Batch, slope(terms), slope(root.MulLowerT(v).Mul(k)).Scale(2))
}

func bindBumps(c *call) func() {
	outputs, m, n := c.args[bumpsTable].shape.Batch, c.args[bumpsTable].Rows(), c.args[bumpsTable].Cols()
	if len(c.args) > bumpsRoot {
		// Blocks are even, in whole vectors, and large enough to make up for reading R while k and Rk stay in the cache.
		const largest, vector = 80, 8
		count := (c.Cols() + largest - 1) / largest
		size := (c.Cols() + count*vector - 1) / (count * vector) * vector
		ones := slices.Repeat([]float64{1}, 896)
		return c.blocks(outputs, size, 3*n+4*m, m*n, n*n, func(b block) { bumpsWithRoot(b, ones) })
	}
	const firstLevelCache = 4096
	return c.blocks(outputs, max(firstLevelCache/n/6, 2)*6, n+4*m, 0, n*(2*m+20), bumpsAlone)
}

// lift returns (−½ p·x², x, 1) in a column for each point.
func (b *block) lift() []float64 {
	precision, size := b.matrix(bumpsPrecision, b.output), b.points
	d := len(precision)
	lifted := b.take(d + 2)
	x, squares := lifted[size:][:d*size], b.take(d)
	vec.Transpose(x, b.x(), size, d)
	vec.Mul(squares, x, x)
	b.MatMul(lifted[:size], precision, squares, 1, d, size, false, false)
	for j := range size {
		lifted[j], lifted[(d+1)*size+j] = -0.5*lifted[j], 1
	}
	return lifted
}

// bumpSlopes writes factor·Σ tᵢ p(zᵢ − x) for some terms t, given Σ tᵢ and Σ tᵢ pzᵢ in a column for each point.
func (b *block) bumpSlopes(row int, factor float64, sums, lifted []float64) {
	for d, p := range b.matrix(bumpsPrecision, b.output) {
		slope, at := b.result(1+d, row), (1+d)*b.points
		vec.Mul(slope, lifted[at:], sums)
		vec.Scale(slope, slope, -factor*p)
		vec.AddScaled(slope, sums[at:], factor)
	}
}

// inBase2 returns lifted points whose product with the table is the binary logarithm of k.
func (b *block) inBase2(lifted []float64) []float64 {
	scaled := b.take(len(lifted) / b.points)
	vec.Scale(scaled, lifted, math.Log2E)
	return scaled
}

// bumpsAlone holds k with a row for each point, which is how their own weights lie.
func bumpsAlone(b block) {
	m, n := b.args[bumpsTable].Rows(), b.args[bumpsTable].Cols()
	table, weights, stride := b.matrix(bumpsTable, b.output), b.matrix(bumpsWeights, b.output), 0
	if len(weights) > n {
		stride = n
	}
	k, lifted, sums := b.take(n), b.lift(), b.take(b.shape.Batch)
	b.MatMul(k, b.inBase2(lifted), table, b.points, m, n, true, false)
	for j := range b.points {
		vec.MulExp2(k[j*n:][:n], weights[(b.first+j)*stride:], k[j*n:])
	}
	b.MatMul(sums, table, k, b.shape.Batch, n, b.points, false, true)
	copy(b.result(0, b.output), sums)
	if b.attr[0] != 0 {
		b.bumpSlopes(b.output, 1, sums, lifted)
	}
}

// bumpsWithRoot holds k with a column for each point, which suits the products with R.
func bumpsWithRoot(b block, ones []float64) {
	m, n, moments := b.args[bumpsTable].Rows(), b.args[bumpsTable].Cols(), b.shape.Batch
	table, weights, root := b.matrix(bumpsTable, b.output), b.matrix(bumpsWeights, b.output), b.matrix(bumpsRoot, b.output)
	k, v, u, lifted, sums := b.take(n), b.take(n), b.take(n), b.lift(), b.take(moments)
	b.MatMul(k, table, b.inBase2(lifted), n, m, b.points, true, false)
	for part := range slices.Chunk(k, len(ones)) {
		vec.MulExp2(part, ones, part)
	}
	b.MulLower(v, root, k, n, b.points, false)
	second := b.Rows()/2 + b.output
	vec.ColumnDots(b.result(0, second), v, v, n)

	weighted := b.spare[:moments*n]
	for row := range moments {
		vec.Mul(weighted[row*n:][:n], table[row*n:], weights)
	}
	b.MatMul(sums, weighted, k, moments, n, b.points, false, false)
	copy(b.result(0, b.output), sums)
	if b.attr[0] == 0 {
		return
	}
	b.bumpSlopes(b.output, 1, sums, lifted)

	// The terms of ‖Rk‖² are k∘RᵀRk.
	b.MulLower(u, root, v, n, b.points, true)
	vec.Mul(u, u, k)
	b.MatMul(sums[copy(sums, b.result(0, second)):], table[n:], u, moments-1, n, b.points, false, false)
	b.bumpSlopes(second, 2, sums, lifted)
}
