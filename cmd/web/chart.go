package web

import (
	"math"
	"slices"
	"time"
)

// series is one colour of a chart. Its amounts have dates as keys.
type series struct {
	Name, Colour string
	byDay        map[string]float64
}

// chart is stacked bars by day. All lengths are in percent of the plot, from its top left.
type chart struct {
	Title  string
	Series []series
	Bars   []bar
	// Levels are the grid's lines, and Dates the labels below it.
	Levels, Dates []label
	// BarWidth is that of every bar.
	BarWidth float64
}

type bar struct {
	X, Y, Height float64
	Colour, Text string
	Date         string
}

type label struct {
	At   float64
	Text string
}

const (
	gridLines  = 4
	dateLabels = 5
)

// stack draws a chart whose grid's step is a whole multiple of unit.
func stack(title string, days []time.Time, all []series, unit float64, show func(float64) string) chart {
	slot := 100 / float64(len(days))
	c := chart{Title: title, BarWidth: slot * 0.7}
	c.Series = slices.DeleteFunc(all, func(s series) bool { return len(s.byDay) == 0 })
	highest := 0.0
	for _, day := range days {
		sum := 0.0
		for _, s := range c.Series {
			sum += s.byDay[day.Format(time.DateOnly)]
		}
		highest = max(highest, sum)
	}
	step := roundUp(max(highest/gridLines, unit))
	top := step * max(1, math.Ceil(highest/step))
	for level := 0.0; level < top+step/2; level += step {
		c.Levels = append(c.Levels, label{100 - 100*level/top, show(level)})
	}
	every := (len(days) + dateLabels - 1) / dateLabels
	for i, day := range days {
		middle, y := slot*(float64(i)+0.5), 100.0
		if (len(days)-1-i)%every == 0 {
			c.Dates = append(c.Dates, label{middle, day.Format("2 Jan")})
		}
		for _, s := range c.Series {
			if amount := s.byDay[day.Format(time.DateOnly)]; amount > 0 {
				height := 100 * amount / top
				y -= height
				c.Bars = append(c.Bars, bar{middle - c.BarWidth/2, y, height, s.Colour, day.Format("Mon 2 Jan") + ", " + s.Name + ": " + show(amount), day.Format(time.DateOnly)})
			}
		}
	}
	return c
}

// roundUp gives the least of 1, 2 and 5 times a power of ten that is at least x.
func roundUp(x float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(x)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= x {
			return factor * power
		}
	}
	return 10 * power
}
