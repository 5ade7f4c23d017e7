// Package spelling guesses which name was meant.
package spelling

import "strings"

// Nearest returns the name that word is a slip for, or "" if none is close.
func Nearest(word string, names []string) (nearest string) {
	fold := strings.NewReplacer("_", "", "-", "")
	word = strings.ToLower(fold.Replace(word))
	least := min(len(word)/4+1, 3) + 1
	for _, name := range names {
		folded := strings.ToLower(fold.Replace(name))
		if len(word) >= len(folded)+least {
			continue
		}
		if d := distance(word, folded); d < least {
			nearest, least = name, d
		}
	}
	return nearest
}

// distance counts the insertions, deletions, changes and swaps that turn a into b.
func distance(a, b string) int {
	rows := make([][]int, len(a)+1)
	for i := range rows {
		rows[i] = make([]int, len(b)+1)
		for j := range rows[i] {
			if i == 0 || j == 0 {
				rows[i][j] = i + j
				continue
			}
			change := rows[i-1][j-1]
			if a[i-1] != b[j-1] {
				change++
			}
			rows[i][j] = min(change, rows[i-1][j]+1, rows[i][j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				rows[i][j] = min(rows[i][j], rows[i-2][j-2]+1)
			}
		}
	}
	return rows[len(a)][len(b)]
}
