package notebook

import (
	"strings"
	"testing"
)

func BenchmarkAdding500CellsTo5000(b *testing.B) {
	const one = `{"cell_type": "code", "source": ["x = 1\n", "x"], "outputs": [{"output_type": "stream", "text": "1"}]}`
	n := Parse("a.ipynb", `{"nbformat": 4, "nbformat_minor": 5, "cells": [`+strings.Repeat(one+",", 4999)+one+"]}")
	edited := n.Sources() + strings.Repeat("[cell: code]\ny\n", 500)
	for b.Loop() {
		if _, err := n.With(edited); err != nil {
			b.Fatal(err)
		}
	}
}
