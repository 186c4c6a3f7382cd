package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/gopilco/pilco/internal/testpython"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"pilco": main, "rig": rig, "lab": lab})
}

func TestScripts(t *testing.T) {
	python, _ := testpython.With("gymnasium")() // empty if there is none
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "await": await},
		Setup: func(env *testscript.Env) error {
			env.Setenv("PYTHON", python)
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "gymnasium" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return python != "", nil
		},
	})
}

// exits CODE PROGRAM ARGS... runs a program, and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, want %s", code, args[0])
	}
}

// await FILE waits until a file exists.
func await(ts *testscript.TestScript, _ bool, args []string) { ts.Check(waitFor(ts.MkAbs(args[0]))) }

func waitFor(path string) (err error) {
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(200 * time.Microsecond) {
		if _, err = os.Stat(path); err == nil {
			break
		}
	}
	return err
}

// rig is a plant in another process: a heater with a reward. It logs each action and each end of a trial to the file
// "actions", and makes the file "safe" when its input ends. At the step that $HANG gives,
// it makes the file "hanging" and does not answer. At that of $JAM it reports an error.
func rig() {
	var temperature float64
	var actions []byte
	steps := 0
	for requests := json.NewDecoder(os.Stdin); ; {
		var request struct {
			ID     int
			Op     string
			Seed   uint64
			Action []float64
		}
		if requests.Decode(&request) != nil {
			break
		}
		reply := ""
		switch request.Op {
		case "hello":
			fmt.Println("warming up")
			reply = `"version":1,"spec":{"signals":[{"name":"temperature"}],"actions":[{"name":"heat","upper":100}],"time_step":10,"reward":true}`
		case "reset":
			temperature = 20 + rand.New(rand.NewPCG(request.Seed, 0)).NormFloat64()
			reply = fmt.Sprintf(`"reading":[%v]`, temperature)
		case "end":
			actions = fmt.Appendln(actions, "end")
			fmt.Printf("{\"reply_to\":%d}\n", request.ID)
			continue
		default:
			if steps++; strconv.Itoa(steps) == os.Getenv("JAM") {
				reply = `"error":"jammed"`
				break
			}
			if strconv.Itoa(steps) == os.Getenv("HANG") {
				_ = os.WriteFile("hanging", nil, 0o666)
				continue
			}
			actions = fmt.Appendln(actions, request.Action[0])
			temperature += 0.15 * (20 + 2*request.Action[0] - temperature)
			reply = fmt.Sprintf(`"reading":[%v],"reward":1`, temperature)
		}
		fmt.Printf("{\"reply_to\":%d,%s}\n", request.ID, reply)
	}
	if steps > 0 {
		_ = os.WriteFile("actions", actions, 0o666)
	}
	_ = os.WriteFile("safe", nil, 0o666)
}
