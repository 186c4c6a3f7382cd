package report_test

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/gopilco/pilco/envs"
	"github.com/gopilco/pilco/experiments/folder"
	"github.com/gopilco/pilco/experiments/report"
	"github.com/gopilco/pilco/internal/testlong"
)

// browser is a tab of headless Chromium, with all that its pages have logged or asked for.
type browser struct {
	ctx   context.Context
	mu    sync.Mutex
	heard []string
}

func newBrowser(t *testing.T) *browser {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH, so the page cannot be tested in a browser")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))...)
	t.Cleanup(cancel)
	b := &browser{}
	b.ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	err = chromedp.Listen(b.ctx, func(event any) {
		b.mu.Lock()
		defer b.mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			b.heard = append(b.heard, e.Request.URL)
		case *runtime.EventExceptionThrown:
			b.heard = append(b.heard, e.ExceptionDetails.Exception.Description)
		case *runtime.EventConsoleAPICalled:
			b.heard = append(b.heard, fmt.Sprint("console.", e.Type))
		case *cdplog.EventEntryAdded:
			b.heard = append(b.heard, e.Entry.Text)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// open shows the page of a run. When the test ends, the browser must have been asked for that file alone, and logged nothing.
func (b *browser) open(t *testing.T, f *folder.Folder) {
	written(t, f)
	address := (&url.URL{Scheme: "file", Path: filepath.ToSlash(report.Path(f))}).String()
	b.do(t, chromedp.EmulateViewport(1200, 900), chromedp.Navigate(address))
	t.Cleanup(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if len(b.heard) != 1 || b.heard[0] != address {
			t.Errorf("the requests and messages are %q", b.heard)
		}
		b.heard = nil
	})
}

func (b *browser) do(t *testing.T, steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		t.Fatal(err)
	}
}

// expect waits for a JavaScript condition, in which shown(selector) lists the visible elements.
func (b *browser) expect(t *testing.T, condition string) {
	t.Helper()
	const shown = `const shown = (selector) => [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility());`
	if _, err := chromedp.Run(b.ctx, chromedp.Poll[bool](`(() => {`+shown+`return `+condition+`})()`)); err != nil {
		t.Fatalf("%s: %v", condition, err)
	}
}

const (
	player = ".trial:not(.other) .player "
	rods   = `shown(".rods")[0].getAttribute("d")`
)

func TestThePageInABrowser(t *testing.T) {
	testlong.Only(t)
	t.Parallel()
	b := newBrowser(t)

	t.Run("controls", func(t *testing.T) {
		b.open(t, learned(t, folder.Hooks{}, "horizon=100", "search.evaluations=1", "trials=2", "episodes=1", "model.basis=10", "model.subset=20"))
		b.expect(t, `shown(".trial h3").map((h) => h.textContent).join() === "The latest policy, from a fresh start" && shown(".trial .band").length >= 2`)
		b.do(t, chromedp.Click(chromedp.CSS("#chooser button")))
		b.expect(t, `shown(".trial h3").map((h) => h.textContent).join() === "Trial 1: random actions"`)

		b.expect(t, `(window.end = `+rods+`) && shown("output")[0].value === "10.0 s"`)
		b.do(t, chromedp.Click(chromedp.CSS(player+"button")))
		b.expect(t, `shown(".player button")[0].textContent === "Pause" && shown("input")[0].value > 0.01 && `+rods+` !== end`)
		b.do(t, chromedp.Focus(chromedp.CSS(player+"input")), chromedp.KeyEvent(kb.Home))
		b.expect(t, `shown(".player button")[0].textContent === "Play" && shown("output")[0].value === "0.0 s"`)
		// The pendulum starts hanging, and the picture's y points down.
		b.expect(t, `Number(`+rods+`.split(" ").at(-1)) > 0.9`)

		b.do(t, chromedp.Click(chromedp.CSS("summary")))
		b.expect(t, `shown("details tbody tr").length === 2`)

		b.do(t, chromedp.EmulateViewport(360, 740))
		b.expect(t, `innerWidth === 360 && document.documentElement.scrollWidth <= 360`)
		b.emulate(t, "print")
		b.expect(t, `shown(".trial").length === 3 && shown("button").length === 0`)
		b.emulate(t, "")
	})

	for _, plant := range envs.Plants() {
		t.Run(plant.Name, func(t *testing.T) {
			env, err := plant.New(nil)
			if err != nil {
				t.Fatal(err)
			}
			cost := fmt.Sprintf("cost=[{of: [%s]}]", env.Spec().Signals[0].Name)
			b.open(t, learned(t, folder.Hooks{}, append(tiny, "trials=1", "success=null", "env.name="+plant.Name, cost)...))
			b.expect(t, `(window.end = `+rods+`) && shown(".rods")[0].getTotalLength() > 0.3`)
			b.do(t, chromedp.Focus(chromedp.CSS(player+"input")), chromedp.KeyEvent(kb.Home))
			b.expect(t, rods+` !== end`)
		})
	}

	t.Run("names stay text", func(t *testing.T) {
		b.open(t, learned(t, folder.Hooks{}, "env.name=hostile", "search.evaluations=1", "trials=2"))
		b.expect(t, `document.scripts.length === 1 && !document.querySelector("img, svg b, .y b, h3 b, th b")`)
		b.expect(t, `shown(".y").some((y) => y.textContent === '<script>alert(1)</script> ("><img src=x>)')`)
		b.expect(t, `shown(".finding h3")[0].textContent.startsWith("</svg><b>u has no effect")`)
	})
}

func (b *browser) emulate(t *testing.T, media string) {
	t.Helper()
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: media}); err != nil {
		t.Fatal(err)
	}
}
