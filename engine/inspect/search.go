package inspect

import "strings"

// ContainsLower reports whether a text in lower case holds a query. It never copies all of a long text.
func ContainsLower(text, query string) bool {
	var window string
	for piece := range Pieces(text) {
		overlap := window[max(0, len(window)-len(query)):]
		window = overlap + strings.ToLower(piece)
		if strings.Contains(window, query) {
			return true
		}
	}
	return query == ""
}
