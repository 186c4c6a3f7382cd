// Package given declares what the Go blocks of the manual may use without declaring it.
package given

import (
	"context"
	"fmt"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/gopilco/pilco/autodiff"
	ad "github.com/gopilco/pilco/autodiff"
	"github.com/gopilco/pilco/autodiff/formula"
	"github.com/gopilco/pilco/autodiff/gradcheck"
	"github.com/gopilco/pilco/cost"
	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/envs/envtest"
	"github.com/gopilco/pilco/envs/process"
	"github.com/gopilco/pilco/experiments"
	"github.com/gopilco/pilco/experiments/cli"
	"github.com/gopilco/pilco/experiments/folder"
	"github.com/gopilco/pilco/experiments/learn"
	"github.com/gopilco/pilco/experiments/logs"
	"github.com/gopilco/pilco/experiments/report"
	"github.com/gopilco/pilco/experiments/sweep"
	"github.com/gopilco/pilco/gpmodel"
	"github.com/gopilco/pilco/gpmodel/ekf"
	"github.com/gopilco/pilco/gpmodel/kernel"
	"github.com/gopilco/pilco/policy"
	"github.com/gopilco/pilco/policy/export"
	"github.com/gopilco/pilco/rollout"
	"github.com/gopilco/pilco/rollout/gauss"
)

var (
	t                 *testing.T
	ctx               context.Context
	seed              uint64
	reading, gradient []float64
	points, U, Y      mat.Matrix
	data              gpmodel.Data
	g                 *autodiff.Graph
	a                 *autodiff.Variable
	posterior         *gpmodel.Posterior
	p                 policy.Policy
	loop              rollout.Loop
)
