//go:build linux && !race

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// capped runs a line of the shell with 1 GiB of memory and 5 s of processor time for each process.
func capped(t *testing.T, dir, line string, code int, want string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-ec", "ulimit -d 1048576; ulimit -t 5; "+line)
	command.Dir = dir
	output, _ := command.CombinedOutput()
	// A crash also ends with code 2, but not with one line.
	if got := command.ProcessState.ExitCode(); got != code || !strings.Contains(string(output), want) ||
		strings.Count(string(output), "\n") != 1 || len(output) > 600 {
		t.Errorf("%s\ngave code %d and %.700q\nwant code %d and one short line with %q", line, got, output, code, want)
	}
}

func TestInputPastALimitIsRefused(t *testing.T) {
	const pendulum, header = "env: {name: pendulum}\nhorizon: 10\n", "theta,theta_dot,torque\n"
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 11 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	repeated := func(formula string) string {
		return pendulum + "cost: [&t {of: [&f " + formula + strings.Repeat(", *f", 99) + "]}" + strings.Repeat(", *t", 99) + "]"
	}
	const show, fit, run = "pilco show in", "pilco fit pendulum in", "pilco run pendulum --set "
	dir := t.TempDir()
	for _, c := range []struct{ input, line, want string }{
		{bomb, show, "with its aliases expanded"},
		{repeated(strings.Repeat("theta+", 400) + "1"), show, "with its aliases expanded"},
		{repeated("theta"), show, "200 formulas"},
		{"a: " + strings.Repeat("[", 500_000), show, "exceeded max depth"},
		{pendulum + "cost: {of: " + strings.Repeat("(", 100_000) + "theta" + strings.Repeat(")", 100_000) + "}", show, "shorten it to at most 10000"},
		{pendulum + "cost: {of: " + strings.Repeat("-", 4000) + "theta}", show, "nests more than 500"},
		{"```yaml\n" + pendulum + "```\n", show, "remove any ```"},
		{"", "truncate -s 8G in; " + show, "1 MiB"},
		{"", "pilco show /dev/zero", "1 MiB"},
		{"", run + "horizon=1000000000", "not between 1 and 10000"},
		{"", run + strings.Repeat("a.", 10_000) + "a=1", "nested past the limit"},
		{"", run + "model.kernel=" + strings.Repeat("se*", 1000) + "se", "at most 1000"},
		{"", run + "'rollout={method: particles, particles: 100000}'", "number of particles"},
		{"", run + "'rollout={method: particles, particles: 10000}' --set 'policy={kind: rbf, basis: 1000}'", "for a prediction"},
		{"", run + "'rollout={method: gauss-hermite, order: 9}' --set horizon=1000", "6561 points"},
		{"", run + "horizon=10000 --set history=60", "for a prediction"},
		{"", run + "'rollout={method: particles, particles: 40000}' --set policy.kind=linear", "for a prediction"},
		{"", "pilco check pendulum --set horizon=100 --set history=50", "for a prediction"},
		{"", "pilco sweep pendulum --out runs --seeds 1 --grid history=0,60", "for a prediction"},
		{"", run + "search.starts=1000 --set 'policy={kind: rbf, basis: 1000}'", "1000 starts"},
		{"", run + "horizon=10000 --set policy.kind=rbf --set model.kind=exact", "an exact model"},
		{"", "pilco sweep pendulum --out runs --seeds 1-1000000000", "100000 runs"},
		{"", "pilco sweep pendulum --out runs --seeds 1 --grid horizon=$(seq -s, 40) --grid trials=$(seq -s, 40)", "1000 points"},
		{"", "truncate -s 8G in; " + fit, "128 MiB"},
		{header, "truncate -s 100M in; " + fit, "in:2: the line is longer"},
		{header + strings.Repeat("\n", 3_000_000), fit, "2000000 lines"},
		{header + strings.Repeat(strings.Repeat(",", 1000)+"\"\n\"", 1000), fit, "64 KiB"},
	} {
		must(t, os.WriteFile(filepath.Join(dir, "in"), []byte(c.input), 0o666))
		capped(t, dir, c.line, 2, c.want)
	}
	// What a plant's program says is not the user's input, so these are failures.
	hello := `{"reply_to":1,"version":1,"spec":{"signals":[` + strings.Repeat(`{"rate_of":"q"},`, 50_000) + "{}]}}\n"
	must(t, os.WriteFile(filepath.Join(dir, "in"), []byte(hello), 0o666))
	capped(t, dir, run+`'env={command: [sh, -c, "read request; cat in"]}'`, 1, "at most 1000 of each")
	capped(t, dir, run+`'env={command: [sh, -c, "read request; yes | tr -d [:space:] & read end; kill $!"]}'`, 1, "longer than the 1 MiB allowed")
	if exists(dir, "runs") {
		t.Error("a refused command made a folder")
	}
}

func TestADamagedFolderIsRefused(t *testing.T) {
	const export, report, resume = "; pilco export . --format c", "; pilco report .", "; pilco run experiment.yaml --out . 2>log || { code=$?; tail -n 1 log; exit $code; }"
	for line, want := range map[string]string{
		"truncate -s 1000 policy.json" + export:                                       "unexpected end of JSON",
		"truncate -s 8G policy.json" + export:                                         "16 MiB",
		`sed -i 's/"upper"/"max"/' policy.json` + export:                              `unknown field "max"`,
		`sed -i 's/"lower":-2.5/"lower":3/' policy.json` + export:                     "the lower below the upper",
		`sed -i 's/"args":\[0\]/"args":[999]/' policy.json` + export:                  "refers to instruction 999",
		`sed -i 's/"shape":\[1,1,1\]/"shape":[1,99999,99999]/g' policy.json` + export: "not a usable policy",
		`sed -i 's/"torque"/"force"/' policy.json; pilco eval .`:                      "not those in run.json",
		"pilco eval . --episodes 1000000000":                                          "from 1 to 1000000",
		"truncate -s 8G run.json" + report:                                            "4 MiB",
		"truncate -s 100 run.json" + report:                                           "run.json: it is damaged",
		"rm experiment.yaml" + report:                                                 "experiment.yaml: no such file",
		"truncate -s 8G trials.jsonl" + report:                                        "256 MiB",
		"truncate -s 8G trials/003.csv" + report:                                      "256 MiB",
		"truncate -s 300 trials/003.csv" + report:                                     "003.csv: the trial is cut short",
		`sed -i 's/,"effects"/,"unseen":[]&/' trials/003.json` + report:               "does not fit the plant",
		"rm trials/002.csv" + report:                                                  "002.csv: the trial is missing",
		"rm trials/003.json" + report:                                                 "003.json: no such file",
		"truncate -s 8G trials/001-logs.json" + report:                                "256 MiB",
		`sed -i 's/"center":\[/"center":[1,/' trials/003.json` + resume:               "another kind or size of policy",
		"truncate -s 8G sweep.json" + report:                                          "16 MiB",
		`echo '{"format":1,"content":{"na' >sweep.json` + report:                      "sweep.json: it is damaged",
	} {
		dir := t.TempDir()
		must(t, os.CopyFS(dir, os.DirFS("../../experiments/folder/testdata/format1")))
		capped(t, dir, line, 2, want)
	}
}
