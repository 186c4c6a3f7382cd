package process

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestMain turns the test binary into a rig when it is run as "BINARY rig QUIRK ARGUMENT".
func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "rig" {
		serve(os.Args[2], os.Args[3])
		return
	}
	os.Exit(m.Run())
}

func rigCommand(quirk, argument string) []string {
	binary, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	return []string{binary, "rig", quirk, argument}
}

const rigSpec = `"version": 1, "spec": {"signals": [{"name": "seed"}, {"name": "level"}],` +
	` "actions": [{"name": "pump", "lower": 0, "upper": 100}], "time_step": 0.5}`

// serve is a tank whose level sums the actions. The quirk says how it misbehaves, mostly at step 7.
func serve(quirk, argument string) {
	switch quirk {
	case "sleep":
		signal.Ignore(syscall.SIGTERM)
		time.Sleep(time.Minute)
		return
	case "parent":
		serveParent(argument)
		return
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
		args := rigCommand("sleep", "")
		helper := exec.Command(args[0], args[1:]...)
		helper.ExtraFiles = []*os.File{holdOpen(argument)}
		if err := helper.Start(); err != nil {
			log.Fatal(err)
		}
		defer time.Sleep(time.Minute)
	case "slow": // it needs a signal to stop, and then a second
		terminated := make(chan os.Signal, 1)
		signal.Notify(terminated, syscall.SIGTERM)
		defer func() {
			<-terminated
			time.Sleep(grace / 2)
			fmt.Fprintln(os.Stderr, "motor off")
		}()
	case "tidy":
		defer fmt.Fprintln(os.Stderr, "motor off")
	case "untidy":
		defer log.Fatal("the brake is stuck")
	}
	var seed, steps uint64
	level := 0.0
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var q request
		if err := json.Unmarshal(lines.Bytes(), &q); err != nil {
			log.Fatal(err)
		}
		if q.Seed != nil {
			seed, steps, level = *q.Seed, 0, 0
		} else if q.Action != nil {
			steps, level = steps+1, level+q.Action[0]
		}
		body := fmt.Sprintf(`"reading": [%d, %v]`, seed, level)
		switch {
		case q.Op == "hello" && quirk == "hello", steps == 7 && quirk == "say":
			body = argument
		case q.Op == "hello":
			body = rigSpec
		case q.Op == "end":
			fmt.Printf("pump off\n{\"reply_to\": %d}\n", q.ID)
			continue
		case steps == 7 && quirk == "hang":
			fmt.Println("waiting for the encoder")
			continue
		case steps == 7 && quirk == "die":
			log.Fatal(strings.Repeat("warning\n", 10_000), "\x1b[2Jthe encoder is unplugged")
		case steps == 7 && quirk == "flood":
			body = `"reading": [` + strings.Repeat("0, ", maxLine) + "0]"
		}
		answer := fmt.Sprintf(`{"reply_to": %d, %s}`, q.ID, body)
		if quirk == "chatty" {
			fmt.Printf("%s\n{\"reading\": [1, 2]}\n\n\xff\x00\n%s{unfinished} ", lines.Text(), strings.Repeat(".", maxLine/2))
			answer += "\r\n" + answer
		}
		fmt.Println(answer)
	}
}

// holdOpen opens a named pipe, whose reader learns from its end that every holder has gone.
func holdOpen(path string) *os.File {
	pipe, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		log.Fatal(err)
	}
	return pipe
}

// serveParent is a learner that drives a stubborn rig or, given no pipe, a tidy one until Ctrl-C.
func serveParent(pipe string) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	args := rigCommand("stubborn", pipe)
	if pipe == "" {
		args = rigCommand("tidy", "")
	}
	env, err := Start(ctx, args, Settings{Log: os.Stdout})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("ready")
	<-ctx.Done()
	fmt.Println("closed:", env.Close())
}
