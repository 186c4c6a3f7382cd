package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/gopilco/pilco/experiments/folder"
)

type evalCommand struct {
	Dir      string `arg:"" help:"A run folder."`
	Episodes *int   `help:"The number of fresh starts. The default is the experiment's, or else 100 on a simulator, 10 for a planner on one, and 1 on a real plant." placeholder:"N"`
	JSON     bool   `help:"Print one JSON object."`
}

func (c evalCommand) Run(ctx context.Context, a *app) error {
	f, err := folder.Open(c.Dir, a.registry)
	if err != nil {
		return err
	}
	d := newDisplay(a.stderr)
	score, err := f.Evaluate(ctx, *cmp.Or(c.Episodes, new(f.UsualEpisodes())), d.hooks())
	if d.close(); err != nil {
		return err
	}
	if f.Last().Solved && score.Solved != nil && !*score.Solved {
		printf(a.stderr, "note: the run counted as solved on other starts; to learn more, repeat it with --set stop=never --set trials=%d\n", len(f.Trials)+2)
	}
	if c.JSON {
		return json.NewEncoder(a.stdout).Encode(score)
	}
	printf(a.stdout, "episodes: %d\ncost: %.6g\n", score.Episodes, score.Cost)
	if f.Experiment.Success != nil {
		solved := fmt.Sprintf("unknown; that takes --episodes %d or more", score.Needed)
		if score.Solved != nil {
			solved = fmt.Sprint(*score.Solved)
		}
		printf(a.stdout, "success_rate: %.6g\nsolved: %s\n", score.SuccessRate, solved)
	}
	if score.MeanReturn != nil {
		printf(a.stdout, "mean_return: %.6g\n", *score.MeanReturn)
	}
	return nil
}
