package sweep

import (
	"os"
	"slices"
	"strings"

	"github.com/gopilco/pilco/experiments/folder"
	"github.com/gopilco/pilco/internal/files"
)

// Status says how a run stands.
type Status string

// A run that has neither come to its end nor failed is Unfinished, whether it is waiting, under way or interrupted.
const (
	Solved     Status = "solved"
	Unsolved   Status = "not solved"
	Done       Status = "done" // in place of the two above, if the experiment has no criterion of success
	Failed     Status = "failed"
	Unfinished Status = "unfinished"
)

// Result is what a run has come to.
type Result struct {
	Run
	Status Status
	Trials []folder.Trial
	// Reason says why it failed.
	Reason string
}

// Beside a run's folder are what it printed and, if it failed, why.
const (
	logSuffix     = ".log"
	failureSuffix = ".failed"
)

// Result reads how a run stands. A folder that cannot be read, or holds another experiment, counts as a failure.
func (s *Sweep) Result(r Run) Result {
	result, dir, p := Result{Run: r, Status: Unfinished}, s.path(s.RunName(r)), s.Points[r.Point]
	e := p.Experiment
	if folder.Holds(dir) {
		f, err := folder.Open(dir, e.Registry())
		if err == nil {
			err = p.continues(f.Experiment, r.Seed)
		}
		if err != nil {
			return Result{Run: r, Status: Failed, Reason: err.Error()}
		}
		result.Trials = f.Trials[:min(len(f.Trials), e.Trials)]
	}
	_, solved := result.solution()
	ended := len(result.Trials) == e.Trials || solved && e.Stop != "never"
	switch {
	case ended && e.Success == nil:
		result.Status = Done
	case ended && solved:
		result.Status = Solved
	case ended:
		result.Status = Unsolved
	default:
		if reason, err := files.Read(dir+failureSuffix, maxFileBytes); err == nil {
			result.Status, result.Reason = Failed, strings.TrimSpace(string(reason))
		}
	}
	return result
}

// unfinished returns those of the runs that have not come to their end, the failed ones included.
func (s *Sweep) unfinished(runs []Run) []Run {
	return slices.DeleteFunc(slices.Clone(runs), func(r Run) bool {
		status := s.Result(r).Status
		return status != Unfinished && status != Failed
	})
}

// solution returns the first trial that solved the task.
func (r Result) solution() (t folder.Trial, ok bool) {
	if i := slices.IndexFunc(r.Trials, func(t folder.Trial) bool { return t.Solved }); i >= 0 {
		return r.Trials[i], true
	}
	return t, false
}

func recordFailure(runDir, reason string) error {
	return files.Replace(runDir+failureSuffix, []byte(reason+"\n"), 0o666)
}

// forgetFailure makes a run that is about to be tried again count as unfinished.
func (s *Sweep) forgetFailure(r Run) error { return os.RemoveAll(s.path(s.RunName(r)) + failureSuffix) }

// settle returns the result of a run whose process has ended. If it is unfinished, it has failed for the given reason.
func (s *Sweep) settle(r Run, reason string) (Result, error) {
	result := s.Result(r)
	if result.Status != Unfinished {
		return result, nil
	}
	result.Status, result.Reason = Failed, reason
	return result, recordFailure(s.path(s.RunName(r)), reason)
}
