// Package widget has the parts that the screen is drawn with: lines, lists, pages, charts, boxes, dialogs and prompts.
// It knows nothing of nodes or saves, and does no I/O.
package widget
