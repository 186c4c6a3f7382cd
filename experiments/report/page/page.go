// Package page makes HTML pages that load nothing, and whose charts stay legible at any width and in print.
//
// A page is an html/template, so names from users stay text. page.css lists the classes that a body may use.
package page

import (
	"bytes"
	"embed"
	"html/template"
	"math"
	"strconv"
	"strings"

	"github.com/gopilco/pilco/internal/files"
)

// File is the name of the page in a folder, be it a run's or a sweep's.
const File = "report.html"

//go:embed page.html page.css
var sources embed.FS

var shell = template.Must(template.New("page.html").Funcs(template.FuncMap{"number": Number, "percent": Percent}).ParseFS(sources, "*"))

// New returns the page whose text defines the templates "title" and "body", and may define "head". It may call
// {{template "chart" c}} for a [Chart], {{template "legend" c}} for that chart's legend alone, and the functions
// number and percent. It panics if the text is malformed.
func New(text string) *template.Template {
	return template.Must(template.Must(shell.Clone()).Parse(text))
}

// Write fills in a page and stores it. A reader sees either the old file or the new one.
func Write(path string, page *template.Template, data any) error {
	var text bytes.Buffer
	if err := page.Execute(&text, data); err != nil {
		return err
	}
	return files.Replace(path, text.Bytes(), 0o666)
}

// Number returns x to three significant digits, or to the nearest whole number if it has four or five.
func Number(x float64) string {
	if size := math.Abs(x); size >= 999.5 && size < 1e5 {
		return format(math.Round(x), 6)
	}
	return format(x, 3)
}

// Percent returns a share as a whole percentage.
func Percent(share float64) string { return Number(math.Round(100*share)) + "%" }

// format adds zero to x, which turns −0 into 0.
func format(x float64, digits int) string {
	return strings.ReplaceAll(strconv.FormatFloat(x+0, 'g', digits, 64), "-", "−")
}
