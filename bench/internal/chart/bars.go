package chart

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// Bars has a logarithmic axis, for lengths that are far apart. Each group has one bar for each series.
type Bars struct {
	Title  string
	Series []string
	Groups []Group
}

// Group is the bars that stand together.
type Group struct {
	Name string
	Bars []Bar
}

// Bar has a length above zero, which is a multiple.
type Bar struct {
	Length float64
	Label  string
}

// SVG lays the bars on their side.
func (c Bars) SVG() string {
	const start, end, first, pitch = 170.0, 700.0, 66, 13
	least, most := -1.0, 1.0 // powers of ten
	for _, g := range c.Groups {
		for _, bar := range g.Bars {
			least = min(least, math.Floor(math.Log10(bar.Length)))
			most = max(most, math.Ceil(math.Log10(bar.Length)))
		}
	}
	x := func(power float64) float64 { return start + (power-least)/(most-least)*(end-start) }
	last := first + len(c.Groups)*(len(c.Series)+1)*pitch - pitch
	var b strings.Builder
	label := func(x float64, y int, attributes, text string) {
		fmt.Fprintf(&b, "<text x=\"%.0f\" y=\"%d\" %s>%s</text>\n", x, y, attributes, html.EscapeString(text))
	}
	box := func(x float64, y int, width float64, series int) {
		fmt.Fprintf(&b, "<rect x=\"%.0f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n",
			x, y, width, pitch-2, colour(series))
	}
	label(start, 20, `font-weight="bold"`, c.Title)
	for i, name := range c.Series {
		box(start+float64(i)*95, 34, pitch-2, i)
		label(start+float64(i)*95+16, 44, "", name)
	}
	for power := least; power <= most; power++ {
		fmt.Fprintf(&b, "<path d=\"M%.0f %dV%d\" stroke=\"#ddd\"/>\n", x(power), first-6, last+4)
		label(x(power), last+18, `text-anchor="middle"`, fmt.Sprint(math.Pow(10, power), "×"))
	}
	for i, g := range c.Groups {
		y := first + i*(len(c.Series)+1)*pitch
		label(start-10, y+len(c.Series)*pitch/2+3, `text-anchor="end"`, g.Name)
		for j, bar := range g.Bars {
			tip := x(math.Log10(bar.Length))
			box(start, y+j*pitch, tip-start, j)
			label(tip+4, y+j*pitch+9, `font-size="11"`, bar.Label)
		}
	}
	return page(int(end)+70, last+30, b.String())
}
