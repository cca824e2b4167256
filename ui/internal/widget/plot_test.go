package widget

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"savescope/themes"
)

// drawChart returns a chart as text with no colour. Point i was saved at minute i.
func drawChart(c Chart, charset themes.Charset, width, height int) string {
	theme := themes.Default().In(charset)
	c.TimeOf = func(i int) string { return fmt.Sprintf("%02d:%02d", i/60, i%60) }
	lines := c.Draw(Area{Width: width, Height: height, Glyphs: &theme.Glyphs})
	var text strings.Builder
	for row := range strings.Lines(ansi.Strip(NewPainter(theme).Paint(lines))) {
		text.WriteString("\n" + strings.TrimRight(row, " \n"))
	}
	return text.String()
}

func pointsOf(values ...float64) (points []Point) {
	for _, v := range values {
		points = append(points, Point{Value: v})
	}
	return points
}

func TestChartHasAZeroLineAlertsAndTimes(t *testing.T) {
	c := Chart{Points: pointsOf(100, 50, 0, math.NaN(), -40, -10, 25, 75, 100, 100), Picked: 1}
	c.Points[4].Alert = true
	want := map[themes.Charset]string{themes.Unicode: `
 100 ███                  ▄▄▄██████
     ██████            ▄▄▄█████████
   0 ────●─────·──!────────────────
 -40             ███▀▀▀
     └00:00      └00:04      00:09┘`, themes.OnlyASCII: `
 100 ###                  ---######
     ######            ---#########
   0 ----*-----.--!----------------
 -40             ###"""
     ` + "`00:00      `00:04      00:09'"}
	for charset, picture := range want {
		if got := drawChart(c, charset, 60, 5); got != picture {
			t.Errorf("the chart is%s\nand should be%s", got, picture)
		}
	}
}

func TestChartKeepsOneDipAndOneAlertAmongManyPoints(t *testing.T) {
	c := Chart{Points: make([]Point, 2000)}
	for i := range c.Points {
		c.Points[i].Value = float64(i % 500)
	}
	c.Points[1001].Value, c.Points[1500].Alert = -1, true
	got := drawChart(c, themes.Unicode, 78, 6)
	rows := strings.Split(got, "\n")
	if strings.Count(rows[4], "!") != 1 || strings.Count(rows[5], "█") != 1 || !strings.HasSuffix(got, "33:19┘") {
		t.Errorf("the chart is%s", got)
	}
}

func TestChartShowsTheCursorOnAnAlert(t *testing.T) {
	for count, want := range map[int]string{3: "─●!─", 25: "●!──", 200: "●──"} {
		c := Chart{Points: make([]Point, count), Picked: 1}
		c.Points[1] = Point{Value: 1, Alert: true}
		if got := drawChart(c, themes.Unicode, 60, 4); !strings.Contains(got, want) {
			t.Errorf("the chart of %d points lacks %s:%s", count, want, got)
		}
	}
}

func TestChartLeavesZeroOutWhereItWouldHideTheChanges(t *testing.T) {
	got := drawChart(Chart{Points: pointsOf(1000000, 1000002, 1000001)}, themes.Unicode, 60, 3)
	if !strings.Contains(got, "1000002           ██████████▄▄▄▄▄▄▄▄▄▄\n 1000000 ─") {
		t.Errorf("the chart is%s", got)
	}
}

func TestChartFitsItsArea(t *testing.T) {
	const most = math.MaxFloat64
	cases := [][]float64{{0}, {5, 5}, {-5, -5}, {-1, 0}, {-100, -99}, {-most, most}, make([]float64, 300)}
	for _, values := range cases {
		for height := -1; height < 12; height++ {
			got := drawChart(Chart{Points: pointsOf(values...)}, themes.Unicode, 40, height)
			widest := 0
			for row := range strings.Lines(got) {
				widest = max(widest, ansi.StringWidth(row))
			}
			if rows := strings.Count(got, "\n"); rows > max(height, 0) || height >= 3 && rows < height || widest > 40 {
				t.Errorf("at 40x%d the chart of %v is%s", height, values, got)
			}
		}
	}
}
