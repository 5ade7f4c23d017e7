package gotype_test

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/mcp-connectors/mcp-connectors/internal/gotype"
)

type item struct {
	ID       string   `json:"item_id"`
	Label    string   `json:"label"`
	Quantity int      `json:"quantity"`
	Tags     []string `json:"tags"`
}

type page struct {
	Items []item `json:"items"`
}

func pageOf(items int) page {
	p := page{make([]item, items)}
	for i := range p.Items {
		p.Items[i] = item{fmt.Sprint("LAB-ITEM-", i), "Synthetic calibration kit", i, []string{"a", "b"}}
	}
	return p
}

func BenchmarkDecode(b *testing.B) {
	small, large := encode(b, pageOf(1).Items[0]), encode(b, pageOf(690))
	b.Run("small", benchmarkDecode[item](small))
	b.Run("64KB", benchmarkDecode[page](large))
	b.Run("64KB ending in 689.0", benchmarkDecode[page](strings.Replace(large, ":689,", ":689.0,", 1)))
	b.Run("64KB into any", benchmarkDecode[map[string]any](large))
}

func benchmarkDecode[T any](text string) func(*testing.B) {
	return func(b *testing.B) {
		data := []byte(text)
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			if err := gotype.Decode(data, new(T)); err != nil {
				b.Fatal(err)
			}
		}
	}
}

func BenchmarkAppend(b *testing.B) {
	for name, v := range map[string]any{"small": pageOf(1).Items[0], "256KB": pageOf(2730), "256KB in any": map[string]any{"page": pageOf(2730)}} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(encode(b, v))))
			for b.Loop() {
				if _, err := gotype.Append(nil, v); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkThousandTools describes types that it has not seen, as a program does when it starts.
func BenchmarkThousandTools(b *testing.B) {
	var before, after runtime.MemStats
	for b.Loop() {
		b.StopTimer()
		types := make([]reflect.Type, 1000)
		for i := range types {
			types[i] = reflect.StructOf([]reflect.StructField{
				{Name: "ID", Type: of[string](), Tag: reflect.StructTag(fmt.Sprintf(`json:"id" jsonschema:"pattern=^[A-Z]{3}$" jsonschema_description:"%p %d"`, &types[0], before.NumGC+uint32(i)))},
				{Name: "Limit", Type: of[int](), Tag: reflect.StructTag(fmt.Sprintf(`json:"limit" jsonschema:"minimum=1,maximum=%d,default=20"`, 100+i%50))},
				{Name: "Order", Type: of[string](), Tag: `json:"order,omitempty" jsonschema:"enum=asc,enum=desc"`},
				{Name: "Tags", Type: of[[]string](), Tag: `json:"tags,omitempty"`},
			})
		}
		runtime.GC()
		runtime.ReadMemStats(&before)
		b.StartTimer()
		for _, t := range types {
			_, inErr := gotype.Input(t)
			_, outErr := gotype.Output(t)
			if err := errors.Join(inErr, outErr); err != nil {
				b.Fatal(err)
			}
		}
		b.StopTimer()
		runtime.GC()
		runtime.ReadMemStats(&after)
		b.StartTimer()
	}
	b.ReportMetric(float64(int64(after.HeapAlloc-before.HeapAlloc))/1e6, "MB-kept")
}
