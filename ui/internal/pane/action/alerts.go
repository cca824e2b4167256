package action

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/config"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
)

// EditAlerts offers the alerts that a field can have. It lists those of the existing alerts that are on the field.
func EditAlerts(c Client, existing []config.Alert, slot, path string) tea.Msg {
	isOnField := func(a config.Alert) bool { return a.Field == path && a.Watches(slot) }
	d := &widget.Dialog{Title: "Alert when " + path + "…", Body: func(a widget.Area) []widget.Line {
		const text = "A hit shows in the log, marks the version, and keeps it and the one before from pruning."
		lines := a.Paragraph(themes.Plain, text)
		for _, alert := range existing {
			if isOnField(alert) {
				lines = append(lines, a.Paragraph(themes.Accent, "already set: "+alert.String())...)
			}
		}
		return lines
	}}
	alert := func(when string) config.Alert { return config.Alert{Slot: slot, Field: path, When: when} }
	d.Offer(keys.AlertChanges, returning(addAlert(c, alert(config.WhenChanges))))
	d.Offer(keys.AlertMissing, returning(addAlert(c, alert(config.WhenMissing))))
	d.Offer(keys.AlertRange, func() tea.Msg { return askRange(c, alert(config.WhenOutside)) })
	if slices.ContainsFunc(existing, isOnField) {
		remove := func(all []config.Alert) []config.Alert { return slices.DeleteFunc(all, isOnField) }
		d.Offer(keys.AlertRemove, returning(storeAlerts(c, "removed the alerts on "+path, remove)))
	}
	return d
}

func askRange(c Client, alert config.Alert) *widget.Prompt {
	return widget.NewPrompt("range, as 0..100 or 0.. or ..100", "", func(text string) tea.Msg {
		low, high, ok := splitRange(text)
		if !ok {
			const advice = "write the range as 0..100, least first, or leave one end out"
			return widget.Notify(themes.Bad, "no alert was set: "+advice)
		}
		alert.Min, alert.Max = config.Bound(low), config.Bound(high)
		return addAlert(c, alert)
	})
}

// splitRange returns the ends of a range as they are written, and whether they are numbers in order.
// One of them may be empty.
func splitRange(text string) (low, high string, ok bool) {
	low, high, found := strings.Cut(strings.ReplaceAll(text, " ", ""), "..")
	least, lowErr := strconv.ParseFloat(cmp.Or(low, "-Inf"), 64)
	most, highErr := strconv.ParseFloat(cmp.Or(high, "Inf"), 64)
	return low, high, found && low+high != "" && lowErr == nil && highErr == nil && least <= most
}

func addAlert(c Client, alert config.Alert) pane.Task {
	return storeAlerts(c, "an alert is set for when "+alert.String(), func(all []config.Alert) []config.Alert {
		return append(slices.DeleteFunc(all, func(a config.Alert) bool { return a == alert }), alert)
	})
}

func storeAlerts(c Client, outcome string, edit func([]config.Alert) []config.Alert) pane.Task {
	return configure(c, "setting the alert", func(cfg config.Config) (config.Setting, string) {
		return config.Setting{Key: "alert", Value: config.FormatTables(edit(slices.Clone(cfg.Alerts)))}, outcome
	})
}
