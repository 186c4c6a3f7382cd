package experiments

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/gopilco/pilco/autodiff/formula"
	"github.com/gopilco/pilco/internal/suggest"
)

// decoder fills the settings from a tree. Unlike the YAML library's own, it converts nothing silently
// and remembers each key's line. These tags on a field restrict it:
//
//	need    the key must be given; the tag says what it is
//	min, above, max    bound a number; max also bounds the length of a list
//	oneof   lists the words allowed
type decoder struct {
	*source
	zeros []givenZero
}

// givenZero is a setting that was given as 0 or "", which must not be taken for one that was left out.
type givenZero struct {
	key   string
	value reflect.Value
}

// checkZeros refuses each zero that a default has replaced.
func (d *decoder) checkZeros() error {
	for _, z := range d.zeros {
		if !z.value.IsZero() {
			return faultf(z.key, "cannot be %#v; give another value, or leave it out to get %v", reflect.Zero(z.value.Type()), z.value)
		}
	}
	return nil
}

// fields returns the keys of a struct of settings, and their fields.
func fields(t reflect.Type) (keys []string, all []reflect.StructField) {
	for field := range t.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); field.IsExported() && key != "-" {
			keys, all = append(keys, cmp.Or(key, strings.ToLower(field.Name))), append(all, field)
		}
	}
	return keys, all
}

func (d *decoder) decode(n *yaml.Node, path string, v reflect.Value, tag reflect.StructTag) error {
	if isNull(n) {
		return faultf(path, "has no value; give one, or remove the key")
	}
	if err := checkCommas(n); err != nil {
		return &Error{d.place(n.Line), path, err}
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.decode(n, path, v.Elem(), tag)
	case reflect.Interface:
		return under(path, n.Decode(v.Addr().Interface()))
	case reflect.Struct:
		return d.section(n, path, v)
	case reflect.Slice:
		return d.list(n, path, v, tag)
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		return d.entries(n, path, func(key string, value *yaml.Node) error {
			entry := reflect.New(v.Type().Elem()).Elem()
			err := d.decode(value, join(path, key), entry, "")
			v.SetMapIndex(reflect.ValueOf(key), entry)
			return err
		})
	}
	if err := scalar(n, v, tag); err != nil {
		return under(path, err)
	}
	if v.IsZero() {
		d.zeros = append(d.zeros, givenZero{path, v})
	}
	return nil
}

// checkCommas refuses a formula that YAML has cut at a comma, as it does in [atan2(y, x)] and {x: max(a, b)}.
func checkCommas(n *yaml.Node) error {
	for i, entry := range n.Content {
		open := entry.Style == 0 && strings.Count(entry.Value, "(") > strings.Count(entry.Value, ")")
		if n.Style == yaml.FlowStyle && open && i+1 < len(n.Content) {
			return fmt.Errorf("a comma ends %.80q before its closing bracket; close the bracket, or put the whole formula in quotes", entry.Value)
		}
	}
	return nil
}

func (d *decoder) entries(n *yaml.Node, path string, visit func(key string, value *yaml.Node) error) error {
	if n.Kind != yaml.MappingNode {
		return wrongType(path, n, "keys with values, as in {key: value}")
	}
	if len(n.Content) > 2*maxList {
		return faultf(path, "has %d entries; give at most %d", len(n.Content)/2, maxList)
	}
	seen := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := pair[0].Value
		if key == "" {
			return &Error{d.place(pair[0].Line), path, errors.New("a key must be a word")}
		}
		d.lines[join(path, key)] = pair[0].Line
		if first, ok := seen[key]; ok {
			return faultf(join(path, key), "is already given at %s; keep one of the two", d.place(first))
		}
		seen[key] = pair[0].Line
		if err := visit(key, pair[1]); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) section(n *yaml.Node, path string, v reflect.Value) error {
	keys, all := fields(v.Type())
	if n.Kind != yaml.MappingNode {
		return wrongType(path, n, fmt.Sprintf("keys with values, as in {%s: ...}", keys[0]))
	}
	err := d.entries(n, path, func(key string, value *yaml.Node) error {
		i := slices.Index(keys, key)
		if i < 0 {
			return &Error{d.place(d.lines[join(path, key)]), path, unknownKey(key, keys)}
		}
		return d.decode(value, join(path, key), v.FieldByIndex(all[i].Index), all[i].Tag)
	})
	for i, key := range keys {
		if need := all[i].Tag.Get("need"); err == nil && need != "" && !d.given(join(path, key)) {
			return faultf(join(path, key), "is missing; give %s", need)
		}
	}
	return err
}

// unknownKey offers the key that was meant or, since a slip of indentation is as common, the place where this one belongs.
func unknownKey(key string, keys []string) error {
	if _, near := suggest.Closest(key, keys); !near {
		if homes := pathsTo(key, "", reflect.TypeFor[Experiment]()); len(homes) == 1 {
			place := "at the top level"
			if homes[0] != "" {
				place = "under " + homes[0]
			}
			return fmt.Errorf("the key %q belongs %s; move it there, and check its indentation", key, place)
		}
	}
	return suggest.Unknown("key", key, keys)
}

// pathsTo returns the sections at or below path that have the key.
func pathsTo(key, path string, t reflect.Type) (homes []string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return pathsTo(key, path, t.Elem())
	case reflect.Struct:
		keys, all := fields(t)
		if slices.Contains(keys, key) {
			homes = append(homes, path)
		}
		for i, field := range all {
			homes = append(homes, pathsTo(key, join(path, keys[i]), field.Type)...)
		}
	}
	return homes
}

// list decodes a sequence. A single value stands for a list of one.
func (d *decoder) list(n *yaml.Node, path string, v reflect.Value, tag reflect.StructTag) error {
	entries, most := []*yaml.Node{n}, int(bound(tag, "max", maxList))
	if n.Kind == yaml.SequenceNode {
		entries = n.Content
	}
	if len(entries) == 0 || len(entries) > most {
		return faultf(path, "has %d entries; give from 1 to %d", len(entries), most)
	}
	v.Set(reflect.MakeSlice(v.Type(), len(entries), len(entries)))
	for i, entry := range entries {
		d.lines[join(path, i)] = entry.Line
		if err := d.decode(entry, join(path, i), v.Index(i), ""); err != nil {
			return err
		}
	}
	return nil
}

func scalar(n *yaml.Node, v reflect.Value, tag reflect.StructTag) error {
	switch v.Kind() {
	case reflect.String:
		if n.Kind != yaml.ScalarNode {
			return wrongType("", n, "text, in quotes if it has brackets, commas or colons")
		}
		if words, ok := tag.Lookup("oneof"); ok && !slices.Contains(strings.Split(words, ","), n.Value) {
			return suggest.Unknown("value", n.Value, strings.Split(words, ","))
		}
		v.SetString(n.Value)
		return nil
	case reflect.Bool:
		if n.ShortTag() != "!!bool" {
			return wrongType("", n, "true or false")
		}
		return n.Decode(v.Addr().Interface())
	case reflect.Uint64:
		x, err := strconv.ParseUint(n.Value, 10, 64)
		if v.SetUint(x); err != nil {
			return wrongType("", n, "a whole number, 0 or more")
		}
		return nil
	}
	x, ok := number(n)
	switch {
	case v.CanInt() && (!ok || x != math.Trunc(x)):
		return wrongType("", n, "a whole number")
	case !ok:
		return wrongType("", n, "a finite number, such as 0.25 or pi/2")
	case v.CanInt() && math.Abs(x) > math.MaxInt32:
		return wrongType("", n, "a smaller number")
	case x < bound(tag, "min", math.Inf(-1)):
		return wrongType("", n, "at least "+tag.Get("min"))
	case x <= bound(tag, "above", math.Inf(-1)):
		return wrongType("", n, "a number above "+tag.Get("above"))
	case x > bound(tag, "max", math.Inf(1)):
		return wrongType("", n, "at most "+tag.Get("max"))
	case v.CanInt():
		v.SetInt(int64(x))
	default:
		v.SetFloat(x)
	}
	return nil
}

// number reads a decimal number, or a formula of constants.
func number(n *yaml.Node) (x float64, ok bool) {
	x, err := strconv.ParseFloat(n.Value, 64)
	if err != nil {
		f, err := formula.Parse(n.Value, nil)
		if err != nil || f.Series() == nil || n.ShortTag() != "!!str" {
			return 0, false
		}
		x = f.Series().Constant
	}
	return x, !math.IsNaN(x - x)
}

func bound(tag reflect.StructTag, name string, otherwise float64) float64 {
	if x, err := strconv.ParseFloat(tag.Get(name), 64); err == nil {
		return x
	}
	return otherwise
}

func wrongType(path string, n *yaml.Node, wanted string) error {
	got := fmt.Sprintf("%.80q", n.Value)
	switch {
	case n.Kind == yaml.SequenceNode:
		got = "a list"
	case n.Kind == yaml.MappingNode:
		got = "a set of keys"
	case n.ShortTag() == "!!int" || n.ShortTag() == "!!float":
		got = fmt.Sprintf("%.80s", n.Value)
	}
	return faultf(path, "is %s; give %s", got, wanted)
}
