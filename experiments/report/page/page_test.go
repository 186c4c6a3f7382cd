package page_test

import (
	"fmt"
	"log"
	"math"
	"strings"
	"testing"

	"github.com/gopilco/pilco/experiments/report/page"
)

var oneChart = page.New(`{{define "title"}}{{.Title}}{{end}}{{define "body"}}{{template "chart" .}}{{end}}`)

func Example() {
	chart := page.Chart{
		Title:  "Step response",
		X:      page.Axis{Label: "time (s)"},
		Y:      page.Axis{Label: "height (m)"},
		Series: []page.Series{{Name: "measured", X: []float64{0, 1, 2}, Y: []float64{0, 0.8, 1}}},
	}
	var html strings.Builder
	if err := oneChart.Execute(&html, chart); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Contains(html.String(), "<title>Step response</title>"))
	// Output: true
}

func TestPointsLieOnTheirTicks(t *testing.T) {
	l := page.Chart{Series: []page.Series{{X: []float64{0, 0.3, 0.6}, Y: []float64{-10, math.NaN(), 15}}}}.Layout()
	if got, want := l.Paths[0].Line, "M0 963L0 963L1000 37"; got != want {
		t.Errorf("the line is %s, want %s", got, want)
	}
	got := fmt.Sprint(l.XTicks[3], l.YTicks[0], l.YTicks[len(l.YTicks)-1])
	if want := "{50.00% 0.3} {96.30% −10} {3.70% 15}"; got != want {
		t.Errorf("the ticks are %s, want %s", got, want)
	}
}

func TestARunawayPointDoesNotSqueezeTheLine(t *testing.T) {
	l := page.Chart{Series: []page.Series{{X: []float64{0, 1, 2, 3}, Y: []float64{0, 1, 0, 5000}, Runaway: true}}}.Layout()
	if top := l.YTicks[len(l.YTicks)-1].Label; top != "2" {
		t.Errorf("the axis goes up to %s, want 2", top)
	}
}

func TestAnyDataGiveAChart(t *testing.T) {
	for _, values := range [][]float64{nil, {0}, {7, 7}, {1e18, 1e18 + 256}, {math.Inf(1), math.NaN()}, {-math.MaxFloat64, 1e299, -1e299}, {0, 1e-320}} {
		l := page.Chart{Series: []page.Series{{X: values, Y: values, Lower: values, Upper: values, Cropped: true}}}.Layout()
		drawn := fmt.Sprint(l.XTicks, l.YTicks, l.Paths[0].Line, l.Paths[0].Band)
		if n := len(l.YTicks); n < 2 || n > 7 || strings.Contains(drawn, "NaN") || strings.Contains(drawn, "Inf") {
			t.Errorf("%v is drawn as %s", values, drawn)
		}
	}
}
