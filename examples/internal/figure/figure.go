// Package figure draws the examples' pictures: curves, data and bands of two standard deviations.
package figure

import (
	"errors"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// Colours that readers with any kind of colour vision can tell apart (Okabe and Ito).
var (
	Blue   = color.NRGBA{0, 114, 178, 255}
	Orange = color.NRGBA{213, 94, 0, 255}
	Green  = color.NRGBA{0, 158, 115, 255}
	Grey   = color.NRGBA{90, 90, 90, 255}
)

// Figure is one plot with a grid and a legend. A fault in what is drawn is kept for [Save] to return.
// An empty label makes no entry in the legend.
type Figure struct {
	*plot.Plot
	err error
}

// New returns an empty figure.
func New(title, xLabel, yLabel string) *Figure {
	p, grid := plot.New(), plotter.NewGrid()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text, p.Legend.Top = title, xLabel, yLabel, true
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{225}, color.Gray{225}
	p.Legend.Padding = 2
	p.Add(grid)
	return &Figure{Plot: p}
}

// Band shades mean ± 2√variance.
func (f *Figure) Band(label string, c color.NRGBA, x, mean, variance []float64) {
	edge := func(stds float64) plotter.XYs {
		points := pairs(x, mean)
		for i := range points {
			points[i].Y += stds * math.Sqrt(variance[i])
		}
		return points
	}
	lower := edge(-2)
	slices.Reverse(lower)
	band, err := plotter.NewPolygon(append(edge(2), lower...))
	if f.ok(err) {
		c.A = 60
		band.Color, band.Width = c, 0
		f.add(label, band)
	}
}

// Line draws a curve.
func (f *Figure) Line(label string, c color.NRGBA, x, y []float64) { f.curve(label, c, x, y) }

// Dashed draws a dashed curve.
func (f *Figure) Dashed(label string, c color.NRGBA, x, y []float64) { f.curve(label, c, x, y, 5, 3) }

func (f *Figure) curve(label string, c color.NRGBA, x, y []float64, dashes ...vg.Length) {
	line, err := plotter.NewLine(pairs(x, y))
	if f.ok(err) {
		line.Color, line.Width, line.Dashes = c, 1.5, dashes
		f.add(label, line)
	}
}

// Points draws data.
func (f *Figure) Points(label string, c color.NRGBA, x, y []float64) {
	dots, err := plotter.NewScatter(pairs(x, y))
	if f.ok(err) {
		dots.Color, dots.Radius, dots.Shape = c, 2, draw.CircleGlyph{}
		f.add(label, dots)
	}
}

func (f *Figure) ok(err error) bool {
	f.err = errors.Join(f.err, err)
	return err == nil
}

func (f *Figure) add(label string, item interface {
	plot.Plotter
	plot.Thumbnailer
}) {
	if f.Add(item); label != "" {
		f.Legend.Add(label, item)
	}
}

func pairs(x, y []float64) plotter.XYs {
	points := make(plotter.XYs, len(x))
	for i := range points {
		points[i] = plotter.XY{X: x[i], Y: y[i]}
	}
	return points
}

// Save writes figures to one PNG file, two in each row, and makes its folder if need be.
func Save(path string, figures ...*Figure) error {
	const width, height, gap = 6.5 * vg.Inch, 4 * vg.Inch, 8
	tiles := draw.Tiles{
		Rows: (len(figures) + 1) / 2, Cols: min(len(figures), 2),
		PadX: gap, PadY: gap, PadTop: gap, PadBottom: gap, PadLeft: gap, PadRight: gap,
	}
	image := vgimg.New(width*vg.Length(tiles.Cols), height*vg.Length(tiles.Rows))
	for i, f := range figures {
		if f.err != nil {
			return f.err
		}
		f.Draw(tiles.At(draw.New(image), i%2, i/2))
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = vgimg.PngCanvas{Canvas: image}.WriteTo(file)
	return errors.Join(err, file.Close())
}
