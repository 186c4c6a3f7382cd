package experiments

import (
	"cmp"
	"fmt"
	"reflect"
)

// Continues returns an error, which names the first setting that differs, unless a run of the earlier experiment can
// go on as e. The two may differ only in summary, trials, stop, env.python and env.timeouts.
func (e *Experiment) Continues(earlier *Experiment) error {
	a, b := *e, *earlier
	a.Summary, a.Trials, a.Stop = b.Summary, b.Trials, b.Stop
	a.Env.Python, a.Env.Timeouts = b.Env.Python, b.Env.Timeouts
	return differ("", reflect.ValueOf(a), reflect.ValueOf(b))
}

func differ(path string, now, before reflect.Value) (err error) {
	now, before = reflect.Indirect(now), reflect.Indirect(before)
	switch {
	case now.IsValid() != before.IsValid():
		return fmt.Errorf("only one of the two gives %s", path)
	case !now.IsValid():
	case now.Kind() == reflect.Struct:
		keys, all := fields(now.Type())
		for i, key := range keys {
			err = cmp.Or(err, differ(join(path, key), now.FieldByIndex(all[i].Index), before.FieldByIndex(all[i].Index)))
		}
	case now.Kind() == reflect.Slice && now.Type().Elem().Kind() == reflect.Struct:
		if now.Len() != before.Len() {
			return fmt.Errorf("%s has %d entries there and %d here", path, before.Len(), now.Len())
		}
		for i := range now.Len() {
			err = cmp.Or(err, differ(join(path, i), now.Index(i), before.Index(i)))
		}
	case now.Kind() == reflect.String && now.IsZero() != before.IsZero():
		return fmt.Errorf("only one of the two gives %s", path)
	case fmt.Sprint(now) != fmt.Sprint(before): // as text, since 1.0 in env.kwargs is stored as 1
		return fmt.Errorf("%s is %v there and %v here", path, before, now)
	}
	return err
}
