package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"savescope/engine/api"
	"savescope/engine/internal/eventlog"
	"savescope/engine/internal/peers"
	"savescope/engine/internal/retention"
	"savescope/engine/internal/saves"
	"savescope/engine/internal/scan"
	"savescope/engine/internal/settings"
	"savescope/engine/internal/uploader"
	"savescope/engine/internal/whole"
	"savescope/engine/replica"
)

// answerPatience is how long an action waits to be able to say how peers took it.
const answerPatience = 10 * time.Second

const maxLabel = 200 // characters

// operator carries out what a person asks for. Each action is an input to a slot, and then a wait for its outcome.
// It has no state of its own.
type operator struct {
	online     bool
	settings   settings.Source
	apply      saves.ApplyFunc
	awaitSwaps func() error
	index      *saves.Index
	reader     *saves.Reader
	events     *eventlog.Log
	manager    *replica.Manager
	scanner    *scan.Scanner
	retention  *retention.Worker
	uploader   *uploader.Uploader
	caller     peers.Caller
	slots      slotReporter
}

// applySettled applies an input once the game has finished with the slot, or has had a fair time to.
func (o operator) applySettled(ctx context.Context, name string, in saves.Input) saves.Result {
	if name == "" {
		return saves.Result{Err: o.reader.NoSlot(name)}
	}
	result := o.apply(name, saves.UnlessWriting{Input: in})
	if !errors.Is(result.Err, saves.ErrPutOff) {
		return result
	}
	o.events.Await(ctx, whole.LongQuiet+time.Second, func() bool { return !o.index.Sets().Waits(result.View.Name) })
	if ctx.Err() != nil {
		result.Err = context.Cause(ctx)
		return result
	}
	return o.apply(name, in)
}

func (o operator) emit(slot string, version int, message string) {
	o.events.Emit(api.Event{Kind: api.KindAction, Slot: slot, Version: version, Message: message})
}

func (o operator) restore(ctx context.Context, req api.RestoreRequest) (api.Restored, error) {
	name := req.From.Slot
	if owner := o.index.Owner(name); owner != "" && req.From.Version+req.From.Companion == "" && req.Fetched == nil {
		req.From = api.Source{Slot: owner, Companion: name[len(owner):]}
	}
	result := o.applySettled(ctx, req.From.Slot, saves.Restore(req))
	if result.Err != nil {
		return result.Restored, fmt.Errorf("restore %s: %w", req.From.Slot, result.Err)
	}
	return result.Restored, nil
}

func (o operator) write(ctx context.Context, req api.WriteRequest) (int, error) {
	result := o.applySettled(ctx, req.Slot, saves.Write{Data: req.Data, Replaces: req.Replaces, Why: req.Why})
	if result.Err != nil {
		return 0, result.Err
	}
	return result.View.Record.Disk.Number, nil
}

func (o operator) resolve(ctx context.Context, req api.ResolveRequest) (api.Outcome, error) {
	kept := string(req.Keep)
	var in saves.Input = saves.Resolve{
		Keep:   func(state replica.State) (replica.Side, error) { return o.caller.Book.SideOf(state, req.Keep) },
		Merged: req.MergedFiles,
	}
	if req.Merged != nil {
		kept, in = "a merge", saves.Merge(*req.Merged)
	}
	result := o.applySettled(ctx, req.Slot, in)
	err := result.Err
	if errors.Is(err, replica.ErrSeveralRivals) {
		err = fmt.Errorf("%w; say whose stays, by the peer's name", err)
	}
	if err != nil {
		return api.Outcome{}, fmt.Errorf("resolve %s: %w", req.Slot, err)
	}
	scope := req.Slot
	if o.index.Sets().InSet(result.View.Name) {
		scope = result.View.File + api.SetSuffix
	}
	o.emit(req.Slot, 0, "resolved, keeping "+kept)
	return o.awaitOutcome(ctx, scope, o.connected()), nil
}

func (o operator) label(ctx context.Context, req api.LabelRequest) (api.Version, error) {
	text := strings.TrimSpace(req.Text)
	if !utf8.ValidString(text) || utf8.RuneCountInString(text) > maxLabel {
		return api.Version{}, fmt.Errorf("a label is at most %d characters of UTF-8; shorten it", maxLabel)
	}
	return labeller{o}.label(ctx, req.Version, text)
}

func (o operator) catchUp(ctx context.Context, scope string) (struct{}, error) {
	o.scanner.FirstScan()
	o.events.Await(ctx, time.Hour, o.scanner.Idle)
	unfinished := func(v *saves.View) bool { return v.Wait != nil && replica.Within(scope, v.File) }
	o.events.Await(ctx, whole.DamageQuiet+whole.ShortQuiet, func() bool {
		return !slices.ContainsFunc(o.index.All(), unfinished)
	})
	o.retention.Work(ctx)
	return struct{}{}, context.Cause(ctx)
}
