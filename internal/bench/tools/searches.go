package tools

import "fmt"

// Query is the arguments of a search that its handler reads.
type Query struct {
	Query string `json:"query"`
	Limit int    `json:"limit"`
}

// Matches is the result of a search.
type Matches struct {
	Shelf   int `json:"shelf"`
	Matches int `json:"matches"`
}

// Search is one of many small tools. No two have a schema in common, and every
// Go server is given the schemas as JSON.
type Search struct {
	Typed[Query, Matches]
	Output string
}

// Searches returns n tools.
func Searches(n int) []Search {
	searches := make([]Search, n)
	for i := range searches {
		searches[i].Tool = Tool{
			Name:        fmt.Sprintf("search_shelf_%04d", i),
			Description: fmt.Sprintf("Count the items on shelf %d that match a query.", i),
			Input: fmt.Sprintf(`{"type":"object","properties":{`+
				`"query":{"type":"string","minLength":1,"description":"Words to find on shelf %d."},`+
				`"limit":{"type":"integer","minimum":1,"maximum":%d},`+
				`"order_%[1]d":{"type":"string","enum":["newest","oldest"]}`+
				`},"required":["query","limit"],"additionalProperties":false}`, i, 100+i),
		}
		searches[i].Output = fmt.Sprintf(`{"type":"object","properties":{`+
			`"shelf":{"type":"integer"},"matches":{"type":"integer","maximum":%d}`+
			`},"required":["shelf","matches"],"additionalProperties":false}`, 100+i)
		searches[i].Run = func(in Query) (Matches, error) { return Matches{i, min(len(in.Query), in.Limit)}, nil }
	}
	return searches
}
