package page

import (
	"fmt"
	"math"
	"slices"
)

// Chart is a plot of lines and bands. Points that are not finite are left out.
type Chart struct {
	Title  string
	X, Y   Axis
	Series []Series
	// NoLegend is for charts that share one.
	NoLegend bool
}

// Axis spans the data.
type Axis struct {
	// Label holds the name and the unit.
	Label string
	// Include holds further values to span, such as 0.
	Include []float64
	// Whole puts ticks on whole numbers only.
	Whole bool
}

// Series is a line through X and Y, a band from Lower to Upper, or both.
type Series struct {
	// Name is its entry in the legend. Empty means none.
	Name               string
	Color              Color
	X, Y, Lower, Upper []float64
	Dots, Dashed       bool
	// Held keeps each Y until the next X.
	Held bool
	// Cropped lets the band run off the chart, where it would squeeze the lines into less than a third of the height.
	Cropped bool
	// Runaway does the same for the last point of the line.
	Runaway bool
}

// Color is one of Okabe and Ito's, which readers with any kind of colour vision can tell apart. They repeat after the last.
type Color int

// The first colours.
const (
	Blue Color = iota
	Orange
	Green
	Purple
	Yellow
	Sky
	Black
	Grey
)

// Class returns the CSS class that sets the colour.
func (c Color) Class() string { return fmt.Sprint("c", int(c%(Grey+1))) }

// Layout is a chart in the coordinates that its template draws: 0 to 1000 for paths, and percentages for ticks.
type Layout struct {
	XTicks, YTicks []Tick
	Paths          []Path
}

// Tick is a labelled place on an axis.
type Tick struct{ At, Label string }

// Path holds the SVG path data of a series.
type Path struct {
	Series
	Line, Band, Marks string
}

// Layout scales the chart.
func (c Chart) Layout() (l Layout) {
	xs, ys, cropped := slices.Clone(c.X.Include), slices.Clone(c.Y.Include), []float64(nil)
	for _, s := range c.Series {
		kept := len(s.Y)
		if s.Runaway && kept > 2 {
			kept--
		}
		if xs, ys, cropped = append(xs, s.X...), append(ys, s.Y[:kept]...), append(cropped, s.Y[kept:]...); s.Cropped {
			cropped = slices.Concat(cropped, s.Lower, s.Upper)
		} else {
			ys = slices.Concat(ys, s.Lower, s.Upper)
		}
	}
	lines := span(ys)
	for _, v := range cropped {
		ys = append(ys, min(max(v, lines.from-lines.width()), lines.to+lines.width()))
	}
	x, y := span(xs), span(ys)
	y.from, y.to = y.to+y.width()/25, y.from-y.width()/25 // with a margin, and downwards
	l.XTicks, l.YTicks = x.ticks(c.X.Whole), y.ticks(c.Y.Whole)
	for _, s := range c.Series {
		line, lower := points(x, y, s.X, s.Y), points(x, y, s.X, s.Lower)
		slices.Reverse(lower)
		p := Path{Series: s, Line: path(line, "L%d %d"), Band: path(append(points(x, y, s.X, s.Upper), lower...), "L%d %d")}
		if s.Held {
			p.Line = path(line, "H%dV%d")
		}
		if s.Dots {
			p.Marks = path(line, "M%d %dh0")
		}
		l.Paths = append(l.Paths, p)
	}
	return l
}

// scale maps from to 0, and to to 1.
type scale struct{ from, to float64 }

// drawable leaves out NaN, and numbers so large that their differences overflow.
func drawable(v float64) bool { return math.Abs(v) < 1e300 }

func span(values []float64) scale {
	values = slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !drawable(v) })
	if len(values) == 0 {
		return scale{0, 1}
	}
	s := scale{slices.Min(values), slices.Max(values)}
	if s.width() <= max(1e-9*math.Abs(s.to), 1e-300) {
		margin := max(math.Abs(s.to)/10, 1)
		return scale{s.from - margin, s.to + margin}
	}
	return s
}

func (s scale) width() float64       { return math.Abs(s.to - s.from) }
func (s scale) at(v float64) float64 { return (v - s.from) / (s.to - s.from) }

// ticks returns at most seven multiples of 1, 2 or 5 times a power of ten.
func (s scale) ticks(whole bool) (ticks []Tick) {
	least := s.width() / 6
	power := math.Pow(10, math.Floor(math.Log10(least)))
	step := 10 * power
	for _, factor := range []float64{5, 2, 1} {
		if factor*power >= least {
			step = factor * power
		}
	}
	if whole {
		step = max(step, 1)
	}
	for k := math.Ceil(min(s.from, s.to)/step - 1e-6); k <= max(s.from, s.to)/step+1e-6; k++ {
		label := format(k*step, 12)
		if math.Abs(k*step) >= 1e5 {
			label = format(k*step, 2+int(math.Log10(math.Abs(k))))
		}
		ticks = append(ticks, Tick{fmt.Sprintf("%.2f%%", 100*s.at(k*step)), label})
	}
	return ticks
}

func points(x, y scale, xs, ys []float64) (all [][2]int) {
	place := func(share float64) int { return int(math.Round(1000 * min(max(share, -100), 100))) }
	for i := range min(len(xs), len(ys)) {
		if drawable(xs[i]) && drawable(ys[i]) {
			all = append(all, [2]int{place(x.at(xs[i])), place(y.at(ys[i]))})
		}
	}
	return all
}

// path moves to the first point, and then gives each point the command.
func path(points [][2]int, command string) string {
	if len(points) == 0 {
		return ""
	}
	text := fmt.Appendf(nil, "M%d %d", points[0][0], points[0][1])
	for _, p := range points {
		text = fmt.Appendf(text, command, p[0], p[1])
	}
	return string(text)
}
