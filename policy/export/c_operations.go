package export

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gopilco/pilco/autodiff"
)

// cBody is the body of the C function that runs a listing. Every result lies in one scratch array, w.
type cBody struct {
	strings.Builder
	work   int // the length of w
	result value
}

// printC prints the instructions that are needed. A result's place in w is used again after its last reader.
func printC(listing autodiff.Listing, last []int) *cBody {
	c, values, offsets, free := &cBody{}, make([]value, len(listing)), map[int]int{}, map[int][]int{}
	for i, in := range listing {
		y := value{fmt.Sprint("v", i), in.Shape}
		switch values[i] = y; {
		case last[i] == 0:
		case in.Op == "input":
			values[i].name = "x"
		case in.Op == "constant":
			c.linef("static const double %s[] = %s;", y.name, numbers(in.Data))
		default:
			if spare := free[y.size()]; len(spare) > 0 {
				offsets[i], free[y.size()] = spare[0], spare[1:]
			} else {
				offsets[i], c.work = c.work, c.work+y.size()
			}
			c.linef("double *const %s = w + %d; /* %s */", y.name, offsets[i], in.Op)
			cPrinters[in.Op](c, y, arguments(in, values), in.Attr)
			for _, k := range in.Args {
				if offset, ok := offsets[k]; ok && last[k] == i {
					free[values[k].size()] = append(free[values[k].size()], offset)
					delete(offsets, k)
				}
			}
		}
	}
	c.result = values[len(values)-1]
	return c
}

func (c *cBody) linef(format string, args ...any) {
	fmt.Fprintf(&c.Builder, "    "+format+"\n", args...)
}

// index holds an expression for the position along each axis.
type index [3]string

var bij = index{"b", "i", "j"}

func (p index) with(axis int, position string) index {
	p[axis] = position
	return p
}

// at returns an entry of v. An axis of length 1 has no index, which is also how it is broadcast.
func (v value) at(p index) string {
	var terms []string
	for axis, stride := range []int{v.shape[1] * v.shape[2], v.shape[2], 1} {
		if v.shape[axis] > 1 {
			terms = append(terms, strings.TrimSuffix(fmt.Sprint(p[axis], " * ", stride), " * 1"))
		}
	}
	if terms == nil {
		return v.name + "[0]"
	}
	return v.name + "[" + strings.Join(terms, " + ") + "]"
}

// each prints a statement inside loops of b, i and j over a shape.
func (c *cBody) each(shape [3]int, format string, args ...any) {
	loops := ""
	for axis, length := range shape {
		if length > 1 {
			loops += loop(bij[axis], length)
		}
	}
	c.linef(loops+format, args...)
}

func loop(counter string, length int) string {
	return fmt.Sprintf("for (long %[1]s = 0; %[1]s < %[2]d; %[1]s++) ", counter, length)
}

// table prints the positions along an axis that belong to y, and returns their entry inside loops over a value.
func (c *cBody) table(y, over value, axis int, positions []int) string {
	c.linef("static const long %s_at[] = %s;", y.name, initializer(positions, 16, strconv.Itoa))
	c.linef("(void)%s_at;", y.name) // unused if the other axis has one position
	if over.shape[axis] == 1 {
		return y.name + "_at[0]"
	}
	return y.name + "_at[" + bij[axis] + "]"
}

// sumOver prints y = Σₖ term.
func (c *cBody) sumOver(y value, length int, term string) {
	c.each(y.shape, "{ double s = 0.0; %ss += %s; %s = s; }", loop("k", length), term, y.at(bij))
}

type cPrinter func(c *cBody, y value, x []value, attr []int)

// entrywise prints a formula in which $0 and $1 stand for entries of the arguments.
func entrywise(formula string) cPrinter {
	return func(c *cBody, y value, x []value, _ []int) {
		entries := strings.NewReplacer("$0", x[0].at(bij), "$1", x[len(x)-1].at(bij))
		c.each(y.shape, "%s = %s;", y.at(bij), entries.Replace(formula))
	}
}

func transposedIf(flag int, p index) index {
	if flag != 0 {
		slices.Reverse(p[1:])
	}
	return p
}

var cPrinters = map[string]cPrinter{
	"add": entrywise("$0 + $1"), "sub": entrywise("$0 - $1"), "mul": entrywise("$0 * $1"), "div": entrywise("$0 / $1"),
	"scale": entrywise("$0 * $1"), "pow": entrywise("pow($0, $1)"), "atan2": entrywise("atan2($0, $1)"),
	"max": entrywise("isnan($0) || $0 > $1 ? $0 : $1"), // fmax would hide a NaN
	"exp": entrywise("exp($0)"), "log": entrywise("log($0)"), "sqrt": entrywise("sqrt($0)"), "tanh": entrywise("tanh($0)"),
	"sin": entrywise("sin($0)"), "cos": entrywise("cos($0)"), "floor": entrywise("floor($0)"),
	"normalcdf": entrywise("erfc(-$0 / sqrt(2.0)) / 2.0"), "positive": entrywise("$0 > 0.0 ? 1.0 : 0.0"),
	"broadcast": entrywise("$0"),

	"reshape": func(c *cBody, y value, x []value, _ []int) {
		c.linef("%s%s[k] = %s[k];", loop("k", y.size()), y.name, x[0].name)
	},
	"transpose": func(c *cBody, y value, x []value, _ []int) {
		c.each(y.shape, "%s = %s;", y.at(bij), x[0].at(transposedIf(1, bij)))
	},
	"slice": func(c *cBody, y value, x []value, attr []int) {
		c.each(y.shape, "%s = %s;", y.at(bij), x[0].at(shifted(y, attr[0], attr[1])))
	},
	"concat": func(c *cBody, y value, x []value, attr []int) {
		from := 0
		for _, part := range x {
			c.each(part.shape, "%s = %s;", y.at(shifted(part, attr[0], from)), part.at(bij))
			from += part.shape[attr[0]]
		}
	},
	"take": func(c *cBody, y value, x []value, attr []int) {
		c.each(y.shape, "%s = %s;", y.at(bij), x[0].at(bij.with(attr[0], c.table(y, y, attr[0], attr[1:]))))
	},
	"put": func(c *cBody, y value, x []value, attr []int) {
		c.each(y.shape, "%s = 0.0;", y.at(bij))
		c.each(x[0].shape, "%s += %s;", y.at(bij.with(attr[0], c.table(y, x[0], attr[0], attr[2:]))), x[0].at(bij))
	},
	"sum": func(c *cBody, y value, x []value, attr []int) {
		c.sumOver(y, x[0].shape[attr[0]], x[0].at(bij.with(attr[0], "k")))
	},
	"matmul": func(c *cBody, y value, x []value, attr []int) {
		left, right := transposedIf(attr[0], index{"b", "i", "k"}), transposedIf(attr[1], index{"b", "k", "j"})
		c.sumOver(y, x[0].shape[slices.Index(left[:], "k")], x[0].at(left)+" * "+x[1].at(right))
	},
}

// shifted returns the index of loops over a value, moved along an axis.
func shifted(over value, axis, by int) index {
	if over.shape[axis] == 1 {
		return bij.with(axis, strconv.Itoa(by))
	}
	return bij.with(axis, fmt.Sprintf("(%s + %d)", bij[axis], by))
}
