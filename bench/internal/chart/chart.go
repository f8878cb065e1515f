// Package chart draws the benchmarks' figures as SVG.
package chart

import (
	"fmt"
	"html"
	"math"
	"strings"
)

const (
	width, height = 440, 330
	left, right   = 56, 424
	top, bottom   = 34, 230
)

// Series is a line, or a dot if it has one point.
type Series struct {
	Name   string
	Points [][2]float64
	Dashed bool
}

// Plot has axes that begin at zero.
type Plot struct {
	Title, X, Y string
	Series      []Series
}

// SVG puts plots side by side.
func SVG(plots ...Plot) string {
	var b strings.Builder
	for i, p := range plots {
		fmt.Fprintf(&b, "<g transform=\"translate(%d)\">\n%s</g>\n", i*width, p.draw())
	}
	return page(width*len(plots), height, b.String())
}

// page is white, so that it reads in a dark theme too.
func page(width, height int, content string) string {
	const open = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" width="%[1]d" ` +
		`font-family="sans-serif" font-size="12">` + "\n"
	return fmt.Sprintf(open, width, height) +
		`<rect width="100%" height="100%" fill="white"/>` + "\n" + content + "</svg>\n"
}

func colour(series int) string {
	return []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#000000", "#e69f00"}[series%6]
}

// step is a round distance between the ticks of an axis.
func step(most float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(most/5)))
	for _, times := range []float64{1, 2, 5} {
		if unit*times*5 >= most {
			return unit * times
		}
	}
	return unit * 10
}

func (p Plot) draw() string {
	most := [2]float64{1, 1}
	for _, s := range p.Series {
		for _, point := range s.Points {
			most = [2]float64{max(most[0], point[0]), max(most[1], point[1])}
		}
	}
	dx, dy := step(most[0]), step(most[1])
	nx, ny := math.Ceil(most[0]/dx), math.Ceil(most[1]/dy)
	x := func(v float64) float64 { return left + v/(nx*dx)*(right-left) }
	y := func(v float64) float64 { return bottom - v/(ny*dy)*(bottom-top) }
	var b strings.Builder
	label := func(x, y float64, attributes, text string) {
		fmt.Fprintf(&b, "<text x=\"%.0f\" y=\"%.0f\" %s>%s</text>\n", x, y, attributes, html.EscapeString(text))
	}
	const middle = `text-anchor="middle"`
	label(left, 18, `font-weight="bold"`, p.Title)
	label((left+right)/2, bottom+32, middle, p.X)
	label(-(top+bottom)/2, 18, middle+` transform="rotate(-90)"`, p.Y)
	for i := 0.0; i <= nx; i++ {
		label(x(i*dx), bottom+16, middle, fmt.Sprintf("%.4g", i*dx))
	}
	for i := 0.0; i <= ny; i++ {
		label(left-6, y(i*dy)+4, `text-anchor="end"`, fmt.Sprintf("%.4g", i*dy))
		fmt.Fprintf(&b, "<path d=\"M%d %.0fH%d\" stroke=\"#ddd\"/>\n", left, y(i*dy), right)
	}
	for i, s := range p.Series {
		style := `fill="none" stroke-linecap="round" stroke="` + colour(i) + `" stroke-width="2"`
		if len(s.Points) == 1 {
			style = strings.Replace(style, `"2"`, `"9"`, 1)
		} else if s.Dashed {
			style += ` stroke-dasharray="4 5"`
		}
		var path []string
		for _, point := range s.Points {
			path = append(path, fmt.Sprintf("%.1f %.1f", x(point[0]), y(point[1])))
		}
		keyX, keyY := float64(left+i%2*190), float64(bottom+52+i/2*17)
		keyWidth := min(len(s.Points)-1, 1) * 16 // none for a dot
		fmt.Fprintf(&b, "<path d=\"M%sh0M%.0f %.0fh%d\" %s/>\n", strings.Join(path, "L"), keyX, keyY-4, keyWidth, style)
		label(keyX+22, keyY, "", s.Name)
	}
	return b.String()
}
