package demo

import (
	"cmp"
	"context"
	"fmt"

	"savescope/engine/query"
	"savescope/ui"
	"savescope/ui/control"
)

// shop plants the bug that the README hunts. The debt is deep enough to outlast the rest of the story.
func (st *story) shop(ctx context.Context) error {
	const arrows, price = 20, 50
	if err := st.save(ctx, mainSlot); err != nil {
		return err
	}
	if err := st.game.once(func() { st.game.buy("arrows", arrows, price) }); err != nil {
		return err
	}
	return st.save(ctx, mainSlot, mainSlot, mainSlot)
}

// findDebt asks what the screen's search has just been given, and tells the answer.
func (st *story) findDebt(ctx context.Context) error {
	var first query.Row
	question := query.Question{Scope: mainSlot, Where: inDebt, First: true}
	_, err := query.Runner{Node: control.Bind(ctx, st.studio)}.Run(question, func(row query.Row) error {
		first = row
		return nil
	})
	if err != nil || len(first.Matches) == 0 {
		return cmp.Or(err, fmt.Errorf("no version has %s", inDebt))
	}
	if err := st.pause(ctx, 2); err != nil {
		return err
	}
	const format = "The first match is %s, with %s gold. That save also gains arrows: the shop sold on credit."
	st.say(ui.Caption{Text: fmt.Sprintf(format, first.Name(), first.Matches[0].Shown)})
	return st.pause(ctx, 3)
}
