package learn

import "testing"

func TestTheSearchLooksFurtherAsTrialsLastLonger(t *testing.T) {
	lasting := func(steps int, terminated bool) *Episode {
		return &Episode{Actions: make([][]float64, steps), Terminated: terminated}
	}
	for name, c := range map[string]struct {
		episodes []*Episode
		want     int
	}{
		"early falls":           {[]*Episode{lasting(7, true), lasting(4, true)}, 23},
		"a late fall":           {[]*Episode{lasting(7, true), lasting(30, true)}, 60},
		"a short trial, intact": {[]*Episode{lasting(7, true), lasting(4, false)}, 60},
	} {
		l := &Learner{config: Config{PlanningHorizon: 60, Delay: 2}, episodes: c.episodes}
		if got := l.searchHorizon(); got != c.want {
			t.Errorf("%s: the horizon is %d, want %d", name, got, c.want)
		}
	}
}
