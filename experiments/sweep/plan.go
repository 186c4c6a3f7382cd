package sweep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gopilco/pilco/experiments"
)

// Limits on the size of a sweep.
const (
	maxAxes      = 100
	maxPoints    = 1000
	maxRuns      = 100_000
	maxFileBytes = 16 << 20
)

// Plan says which runs to make: every seed at every point of the grid.
type Plan struct {
	// Experiment is a file or a name, and Sets are changes to it, as for [experiments.Load].
	Experiment string
	Sets       []string
	// Grid may be empty, and then has one point.
	Grid  []Axis
	Seeds []uint64
}

// Axis is a setting and the values, in YAML, that it takes.
type Axis struct {
	Key    string   `json:"key"`
	Values []string `json:"values"`
}

func (a Axis) String() string { return a.Key + "=" + strings.Join(a.Values, ",") }

// ParseSeeds reads seeds and ranges of them, such as "1-20" or "1,4,10-12".
func ParseSeeds(text string) (seeds []uint64, err error) {
	for part := range strings.SplitSeq(text, ",") {
		from, to, ranged := strings.Cut(part, "-")
		if !ranged {
			to = from
		}
		first, badFirst := strconv.ParseUint(strings.TrimSpace(from), 10, 64)
		last, badLast := strconv.ParseUint(strings.TrimSpace(to), 10, 64)
		switch {
		case badFirst != nil || badLast != nil:
			return nil, experiments.Refusef("--seeds", "%.50q is not a seed or a range of seeds; write as in 1-20 or 1,4,10-12", part)
		case last < first:
			return nil, experiments.Refusef("--seeds", "%s runs backwards; write %d-%d", part, last, first)
		case last-first >= uint64(maxRuns-len(seeds)):
			return nil, experiments.Refusef("--seeds", "%s goes past the limit of %d runs; give fewer seeds", part, maxRuns)
		}
		for i := range last - first + 1 {
			seeds = append(seeds, first+i)
		}
	}
	return seeds, nil
}

// ParseAxis reads key=a,b. A comma inside brackets or quotes belongs to its value, as in "cost.target=[0, 1],[0, 2]".
func ParseAxis(text string) (Axis, error) {
	key, list, _ := strings.Cut(text, "=")
	a, place := Axis{Key: strings.TrimSpace(key)}, fmt.Sprintf("--grid %.80s", text)
	var quote byte
	depth, start := 0, 0
	for i := 0; i < len(list) && depth >= 0; i++ {
		switch c := list[i]; {
		case quote == '"' && c == '\\', quote == '\'' && strings.HasPrefix(list[i:], "''"):
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case (c == '"' || c == '\'') && (i == 0 || strings.IndexByte(" ,[{", list[i-1]) >= 0): // not the one in "it's"
			quote = c
		case strings.IndexByte("([{", c) >= 0:
			depth++
		case strings.IndexByte(")]}", c) >= 0:
			depth--
		case c == ',' && depth == 0:
			a.Values, start = append(a.Values, strings.TrimSpace(list[start:i])), i+1
		}
	}
	if depth != 0 || quote != 0 {
		return Axis{}, experiments.Refusef(place, "its brackets or quotes do not pair up; put a value that holds a lone one in quotes")
	}
	if a.Values = append(a.Values, strings.TrimSpace(list[start:])); a.Key == "" || slices.Contains(a.Values, "") {
		return Axis{}, experiments.Refusef(place, "write a key and its values, such as search.starts=2,8")
	}
	return a, nil
}

// check refuses a plan that is empty or too large, or that gives a setting in two ways.
func (p Plan) check() error {
	given := map[string]string{"seed": "--seeds"}
	for _, set := range p.Sets {
		key, _, _ := strings.Cut(set, "=")
		if key = strings.TrimSpace(key); key == "seed" {
			return experiments.Refusef("--set seed", "--seeds gives the seeds; remove this")
		}
		given[key] = "--set"
	}
	if len(p.Grid) > maxAxes {
		return experiments.Refusef("--grid", "there are %d settings, past the limit of %d; give fewer", len(p.Grid), maxAxes)
	}
	points := 1
	for _, a := range p.Grid {
		place := fmt.Sprintf("--grid %.80s", a)
		if other, ok := given[a.Key]; ok {
			return experiments.Refusef(place, "%s gives %s too; keep one of the two", other, a.Key)
		}
		given[a.Key] = "another --grid"
		if len(a.Values) == 0 || len(union(a.Values)) < len(a.Values) {
			return experiments.Refusef(place, "give at least one value, and each value once")
		}
		if points *= len(a.Values); points > maxPoints {
			return experiments.Refusef(place, "the grid goes past the limit of %d points; give fewer values", maxPoints)
		}
	}
	if len(p.Seeds) == 0 {
		return experiments.Refusef("--seeds", "give at least one seed")
	}
	return checkSize(points, len(union(p.Seeds)))
}

func checkSize(points, seeds int) error {
	if points*seeds > maxRuns {
		return experiments.Refusef("--seeds", "the sweep would have %d runs, past the limit of %d; give fewer seeds", points*seeds, maxRuns)
	}
	return nil
}

// Point is one combination of the grid's values.
type Point struct {
	// Values has an entry for each axis, and Sets has the same as key=value.
	Values, Sets []string
	Experiment   *experiments.Experiment
}

// combinations returns the points of a grid, without their experiments. The last axis changes fastest.
func combinations(grid []Axis) []Point {
	points := []Point{{}}
	for _, a := range grid {
		var longer []Point
		for _, p := range points {
			for _, value := range a.Values {
				longer = append(longer, Point{Values: append(slices.Clip(p.Values), value), Sets: append(slices.Clip(p.Sets), a.Key+"="+value)})
			}
		}
		points = longer
	}
	return points
}

// points loads the experiment at every point.
func (p Plan) points(r experiments.Registry) (points []Point, err error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	points = combinations(p.Grid)
	for i, point := range points {
		if points[i].Experiment, err = experiments.Load(p.Experiment, r, slices.Concat(p.Sets, point.Sets)...); err == nil {
			err = points[i].Experiment.Runnable()
		}
		if err != nil {
			return nil, point.blame(err)
		}
	}
	return points, nil
}

// probe starts the point's plant without moving it, to check the settings that depend on what it declares.
func (p Point) probe(ctx context.Context) (simulated bool, err error) {
	env, err := p.Experiment.Open(ctx, nil)
	if err != nil {
		return false, p.blame(err)
	}
	l, err := p.Experiment.Learner(ctx, env, nil)
	if err != nil {
		return false, p.blame(err)
	}
	if err := errors.Join(p.Experiment.CheckLearnable(l.State()), l.Close()); err != nil {
		return false, p.blame(err)
	}
	return p.Experiment.Simulated(env), nil
}

// blame names the grid value that is at fault, or else the whole point.
func (p Point) blame(err error) error {
	if len(p.Sets) == 0 {
		return err
	}
	if fault, ok := errors.AsType[*experiments.Error](err); ok {
		for _, set := range p.Sets {
			if fault.Place == fmt.Sprintf("--set %.80s", set) {
				return &experiments.Error{Place: fmt.Sprintf("--grid %.80s", set), Key: fault.Key, Err: fault.Err}
			}
		}
	}
	return fmt.Errorf("with %s: %w", p.label(), err)
}

func (p Point) label() string { return strings.Join(p.Sets, ", ") }
