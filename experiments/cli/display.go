package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/gopilco/pilco/experiments/folder"
	"github.com/gopilco/pilco/experiments/learn"
)

// display shows how the work goes: lines of text and, on a terminal, a bar beneath them. Any goroutine may use it.
type display struct {
	mu    sync.Mutex
	out   io.Writer
	bars  *mpb.Progress // nil until there is progress to show on a terminal
	bar   *mpb.Bar
	label atomic.Pointer[string]
}

// barSteps is the resolution of the bar, which every phase fills anew.
const barSteps = 1000

func newDisplay(out io.Writer) *display { return &display{out: out} }

func (d *display) hooks() folder.Hooks {
	hooks := folder.Hooks{Logger: d.logger(), Output: d}
	if file, ok := d.out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		hooks.Progress = d.progress
	}
	return hooks
}

// Write shows text above the bar, which would draw over a line that has not ended.
func (d *display) Write(text []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.bars == nil {
		return d.out.Write(text)
	}
	_, err := fmt.Fprintf(d.bars, "%s\n", bytes.TrimSuffix(text, []byte("\n")))
	return len(text), err
}

func (d *display) progress(p learn.Progress) {
	label := fmt.Sprintf("trial %2d  %-11s", p.Trial, p.Phase)
	if p.Trial == 0 {
		label = p.Phase + " "
	}
	d.label.Store(&label)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.bars == nil {
		d.bars = mpb.New(mpb.WithOutput(d.out), mpb.WithWidth(48))
		d.bar = d.bars.AddBar(barSteps,
			mpb.PrependDecorators(decor.Any(func(decor.Statistics) string { return *d.label.Load() })),
			mpb.AppendDecorators(decor.Percentage()))
	}
	d.bar.SetCurrent(int64(min(barSteps*p.Done/max(p.Total, 1), barSteps-1))) // a full bar would be finished for good
}

// close takes the bar away.
func (d *display) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.bars != nil {
		d.bar.Abort(true)
		d.bars.Wait()
		d.bars = nil
	}
}

// logger returns a logger that shows each different message once.
func (d *display) logger() *slog.Logger { return slog.New(once{out: d, seen: new(sync.Map)}) }

// once is a slog.Handler. Messages that differ only in their numbers count as the same.
type once struct {
	out   io.Writer
	seen  *sync.Map
	attrs []slog.Attr
}

func (once) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (h once) WithGroup(string) slog.Handler                  { return h }

func (h once) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.attrs = append(h.attrs[:len(h.attrs):len(h.attrs)], attrs...)
	return h
}

func (h once) Handle(_ context.Context, r slog.Record) error {
	line, identity := "note: "+r.Message, r.Message
	if r.Level >= slog.LevelWarn {
		line = "warning: " + r.Message
	}
	r = r.Clone()
	r.AddAttrs(h.attrs...)
	for attr := range r.Attrs {
		if line += fmt.Sprintf("; %s: %v", attr.Key, attr.Value); attr.Value.Kind() == slog.KindString || attr.Value.Kind() == slog.KindAny {
			identity += attr.String()
		}
	}
	if _, again := h.seen.LoadOrStore(identity, true); !again {
		printf(h.out, "%s\n", line)
	}
	return nil
}
