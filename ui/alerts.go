package ui

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/config"
	"savescope/themes"
)

// askAlert offers the alerts that a field can have.
func askAlert(path string) request {
	return just(func(m *model) {
		slot := m.detail.slot.Name
		on := func(when string) config.Alert { return config.Alert{Slot: slot, Field: path, When: when} }
		here := func(a config.Alert) bool { return a.Field == path && a.Watches(slot) }
		text := "A hit shows in the log, marks the version, and keeps it and the one before from pruning."
		choices := []choice{{keyAlertChanges, addAlert(on(config.WhenChanges))}, {keyAlertMissing, addAlert(on(config.WhenMissing))}, {keyAlertRange, askRange(on(config.WhenOutside))}}
		if slices.ContainsFunc(m.config.Alerts, here) {
			choices = append(choices, choice{keyAlertRemove, editAlerts("removed the alerts on "+path, func(all []config.Alert) []config.Alert {
				return slices.DeleteFunc(all, here)
			})})
		}
		alerts := m.config.Alerts
		m.dialog = &dialog{title: "Alert when " + path + "…", choices: choices, body: func(a area) []line {
			lines := a.say(themes.Plain, text)
			for _, alert := range alerts {
				if here(alert) {
					lines = append(lines, a.say(themes.Accent, "already set: "+alert.String())...)
				}
			}
			return lines
		}}
	})
}

func askRange(alert config.Alert) request {
	return just(func(m *model) {
		m.prompt = newPrompt("range, as 0..100 or 0.. or ..100", "")
		m.prompt.accept = func(m *model, text string) tea.Cmd {
			low, high, ok := strings.Cut(strings.ReplaceAll(text, " ", ""), "..")
			least, lowErr := strconv.ParseFloat(cmp.Or(low, "-Inf"), 64)
			most, highErr := strconv.ParseFloat(cmp.Or(high, "Inf"), 64)
			ordered := lowErr == nil && highErr == nil && least <= most
			if alert.Min, alert.Max = config.Bound(low), config.Bound(high); !ok || low+high == "" || !ordered {
				m.notice = notice{themes.Bad, "no alert was set: write the range as 0..100, least first, or leave one end out"}
				return nil
			}
			return addAlert(alert)(m)
		}
	})
}

func addAlert(alert config.Alert) request {
	return editAlerts("an alert is set for when "+alert.String(), func(all []config.Alert) []config.Alert {
		return append(slices.DeleteFunc(all, func(a config.Alert) bool { return a == alert }), alert)
	})
}

func editAlerts(outcome string, edit func([]config.Alert) []config.Alert) request {
	return func(m *model) tea.Cmd {
		return m.configure("setting the alert", func(c config.Config) (config.Setting, string) {
			return config.Setting{Key: "alert", Value: config.FormatTables(edit(slices.Clone(c.Alerts)))}, outcome
		})
	}
}
