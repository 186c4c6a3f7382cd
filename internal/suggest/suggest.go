// Package suggest finds the word that was meant, for error messages.
package suggest

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Closest returns the choice nearest to word, ignoring case, if one is near enough to have been meant.
func Closest(word string, choices []string) (closest string, ok bool) {
	const mostEdits = 3
	word = strings.ToLower(word)
	length := utf8.RuneCountInString(word)
	allowed := min(length/2, mostEdits)
	for _, choice := range choices {
		if length > utf8.RuneCountInString(choice)+allowed {
			continue
		}
		edits := levenshtein.ComputeDistance(word, strings.ToLower(choice))
		if edits == 2 && slices.Equal(letters(word), letters(strings.ToLower(choice))) {
			edits = 1 // letters out of order are one slip
		}
		if edits <= allowed {
			closest, ok, allowed = choice, true, edits-1
		}
	}
	return closest, ok
}

func letters(word string) []rune { return slices.Sorted(slices.Values([]rune(word))) }

// Unknown returns an error that offers the closest choice, or else lists them:
//
//	unknown signal "tehta"; did you mean "theta"?
func Unknown(kind, word string, choices []string) error {
	if closest, ok := Closest(word, choices); ok {
		return fmt.Errorf("unknown %s %.80q; did you mean %q?", kind, word, closest)
	}
	if len(choices) == 0 {
		return fmt.Errorf("unknown %s %.80q; there are none to choose from", kind, word)
	}
	return fmt.Errorf("unknown %s %.80q; choose from %s", kind, word, strings.Join(choices, ", "))
}
