package sweep

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/gopilco/pilco/experiments/report/page"
	"github.com/gopilco/pilco/internal/files"
)

// pointsPerChart is as many bands as can be told apart.
const pointsPerChart = 4

//go:embed page.html
var pageText string

var pageTemplate = page.New(pageText)

// PagePath returns the path of the page that [Summary.Save] writes.
func (s *Sweep) PagePath() string { return s.path(page.File) }

type pageData struct {
	Name, Verdict                     string
	Seeds, Failed, Unfinished         int
	ByPoint, ByTrial, ByRun, Failures pageTable
	Charts                            []chartGroup
	Experiment                        string
}

// chartGroup holds the charts of a few points. The last shows every one of them, so its legend serves for all.
type chartGroup []page.Chart

func (g chartGroup) Legend() page.Chart { return g[len(g)-1] }

type pageTable struct {
	Title  string
	Header []pageCell
	Rows   [][]pageCell
}

type pageCell struct {
	Text, Link string
	Words      bool
}

func (s Summary) writePage() error {
	text, err := s.Points[0].Experiment.YAML()
	if err != nil {
		return err
	}
	data := pageData{
		Name: s.Name, Verdict: s.verdict(), Seeds: len(s.Seeds), Failed: s.Count(Failed), Unfinished: s.Count(Unfinished),
		ByPoint: s.pageTable(s.byPoint()), ByTrial: s.pageTable(s.byTrial()), ByRun: s.pageTable(s.byRun()), Failures: s.pageTable(s.failures()),
		Experiment: string(text),
	}
	for first := 0; first < len(s.Points); first += pointsPerChart {
		if charts := s.charts(first, min(first+pointsPerChart, len(s.Points))); len(charts) > 0 {
			data.Charts = append(data.Charts, charts)
		}
	}
	return page.Write(s.PagePath(), pageTemplate, data)
}

func (s Summary) verdict() string {
	all := slices.Concat(s.Results...)
	runs := ended(all)
	if len(runs) == 0 || !slices.ContainsFunc(s.Points, func(p Point) bool { return p.Experiment.Success != nil }) {
		return fmt.Sprintf("%d of %d runs came to their end", count(all, Done), len(all))
	}
	return fmt.Sprintf("%d of %d runs solved the task", solvedBy(runs, longest(runs)).solved, len(runs))
}

func (s Summary) pageTable(t table) pageTable {
	lines := t.readable()
	shown := pageTable{Title: t.title, Header: make([]pageCell, len(t.columns)), Rows: make([][]pageCell, len(t.rows))}
	for i, row := range t.rows {
		for j, value := range row {
			cell := pageCell{Text: lines[1+i][j]}
			switch value.(type) {
			case runName:
				if cell.Words = true; files.Exists(s.path(cell.Text, page.File)) {
					cell.Link = cell.Text + "/" + page.File
				}
			case string:
				cell.Words = true
			}
			shown.Header[j], shown.Rows[i] = pageCell{Text: lines[0][j], Words: cell.Words}, append(shown.Rows[i], cell)
		}
	}
	return shown
}

// charts plots the points from first up to end.
func (s Summary) charts(first, end int) chartGroup {
	solved, trial := page.Axis{Label: "runs solved (%)", Include: []float64{0, 100}}, page.Axis{Label: "trial", Whole: true}
	charts := chartGroup{
		{Title: "Success by trial", X: trial, Y: solved},
		{Title: "Success by interaction time", X: page.Axis{Label: "time on the plant (s)"}, Y: solved},
		{Title: "Success by wall time", X: page.Axis{Label: "wall time (s)"}, Y: solved},
		{Title: "Median cost", X: trial, Y: page.Axis{Label: "cost of an episode"}},
	}
	for i := first; i < end; i++ {
		runs := ended(s.Results[i])
		if longest(runs) == 0 {
			continue
		}
		all := []page.Series{costCurve(runs)}
		if s.Points[i].Experiment.Success != nil {
			all = slices.Insert(all, 0, successCurve(runs, number), successCurve(runs, interaction), successCurve(runs, wall))
		}
		for k, series := range all {
			series.Name, series.Color = s.Points[i].label(), page.Color(i-first)
			chart := &charts[len(charts)-len(all)+k]
			chart.Series, chart.NoLegend = append(chart.Series, series), true
		}
	}
	return slices.DeleteFunc(charts, func(c page.Chart) bool { return len(c.Series) == 0 })
}

func costCurve(runs []Result) page.Series {
	s := page.Series{Dots: true}
	for k := 1; k <= longest(runs); k++ {
		s.X, s.Y = append(s.X, float64(k)), append(s.Y, medianBy(runs, k, cost))
	}
	return s
}

// successCurve returns the staircase of the share of runs that were solved within some amount of a measure, with its interval.
func successCurve(runs []Result, m measure) (s page.Series) {
	var steps []float64
	var end float64
	for _, r := range runs {
		if t, ok := r.solution(); ok {
			steps = append(steps, m(t))
		}
		if len(r.Trials) > 0 {
			end = max(end, m(r.Trials[len(r.Trials)-1]))
		}
	}
	edges := slices.Concat([]float64{0}, steps, []float64{end + end/16}) // a little further, or a last step would have no width
	slices.Sort(edges)
	for solved := range len(edges) - 1 {
		if from, to := edges[solved], edges[solved+1]; from < to {
			level := share{solved, len(runs)}
			low, high := level.interval()
			for _, x := range []float64{from, to} {
				s.X, s.Y = append(s.X, x), append(s.Y, 100*level.rate())
				s.Lower, s.Upper = append(s.Lower, 100*low), append(s.Upper, 100*high)
			}
		}
	}
	return s
}
