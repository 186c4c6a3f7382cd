package vec

// Runs is elementwise work on scattered stretches of equal length, such as chosen rows of matrices.
// The runs are done in order. One of dst may be the same as its run of a or of b, but must not overlap it otherwise.
type Runs struct {
	dst, a, b []float64
	length    int
	starts    [][3]int32
}

// NewRuns returns count runs, of which the kth starts in dst, a and b where start(k) says.
// It panics if one does not fit, as the kernels would not.
func NewRuns(dst, a, b []float64, count, length int, start func(k int) [3]int) *Runs {
	r := &Runs{dst, a, b, length, make([][3]int32, count)}
	for k := range r.starts {
		for i, from := range start(k) {
			if r.starts[k][i] = int32(from); from < 0 || from != int(int32(from)) || from+length > len([...][]float64{dst, a, b}[i]) {
				panic("vec: a run lies outside its slice")
			}
		}
	}
	return r
}

// Copy sets dst = a in each run.
func (r *Runs) Copy() { copyRuns(r) }

// Add sets dst = a + b in each run.
func (r *Runs) Add() { addRuns(r) }

// Sub sets dst = a − b in each run.
func (r *Runs) Sub() { subRuns(r) }

// Mul sets dst = a·b in each run.
func (r *Runs) Mul() { mulRuns(r) }

// Div sets dst = a/b in each run.
func (r *Runs) Div() { divRuns(r) }

// Max sets dst to the greater of a and b in each run, or to NaN if either is.
func (r *Runs) Max() { maxRuns(r) }

func (r *Runs) each(kernel func(dst, a, b []float64)) {
	for _, start := range r.starts {
		kernel(r.dst[start[0]:][:r.length], r.a[start[1]:], r.b[start[2]:])
	}
}

func copyRunsPortable(r *Runs) { r.each(func(dst, a, _ []float64) { copy(dst, a) }) }
func addRunsPortable(r *Runs)  { r.each(addPortable) }
func subRunsPortable(r *Runs)  { r.each(subPortable) }
func mulRunsPortable(r *Runs)  { r.each(mulPortable) }
func divRunsPortable(r *Runs)  { r.each(divPortable) }

func maxRunsPortable(r *Runs) {
	r.each(func(dst, a, b []float64) {
		for i := range dst {
			dst[i] = max(a[i], b[i])
		}
	})
}
