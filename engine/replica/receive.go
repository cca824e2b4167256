package replica

import (
	"errors"
	"fmt"
	"slices"

	"savescope/engine/delta"
	"savescope/engine/envelope"
)

// Sender is the peer that an envelope came from.
type Sender struct {
	ID   string
	Mode Mode // default Both
	// HasPassword says that it has proved to have Settings.Layers.Password, and so may send a diff of what is under a
	// cipher.
	HasPassword bool
}

// Receive decides on one envelope. Ping gets its Pong; a version is checked and gets an Ack or a
// Nack; anything else, and a sequence at or below the sender's last, gets nothing.
func (r *Reconciler) Receive(from Sender, e envelope.Envelope) Step {
	if e.Type == envelope.Ping {
		pong := answer(e, envelope.Pong)
		pong.Channel = envelope.ChannelUnreliable
		return Step{Reply: pong, Answer: true}
	}
	if !carriesVersion(e) {
		return Step{}
	}
	if from.Mode == "" {
		from.Mode = Both
	}
	s, settings := r.view(e.Slot)
	if slices.ContainsFunc(s.sequences, func(h lastSequence) bool {
		return h.sender == from.ID && h.epoch == e.Epoch && e.Sequence <= h.sequence
	}) {
		return Step{Slot: e.Slot, Outcome: "ignored: sequence already seen"}
	}
	direct := isDirectSend(from.Mode, e)
	if err := checkFlow(from.Mode, settings.Mode, direct); err != nil {
		return nack(e, envelope.ReasonRefused, err.Error())
	}
	if !from.HasPassword {
		settings.Layers.Password = nil
	}
	step, turnedDown := r.verify(s, settings, e)
	if turnedDown != nil {
		return nack(e, turnedDown.reason, turnedDown.note)
	}
	step.Slot, step.State = e.Slot, s.State
	step.sequence = &lastSequence{from.ID, e.Epoch, e.Sequence}
	step.snapshot = e.Type == envelope.Snapshot && !e.HistoryOnly
	step.Reply, step.Answer, step.Repeatable = answer(e, envelope.Ack), true, e.HistoryOnly
	switch {
	case e.Staged && !e.Deleted:
		return step.decide(Stage, s.withStaged(step.Version.Hash), "staged")
	case step.Version.Damage != "":
		return step.decide(Record, s.withEvidence(step.Version), "kept as evidence")
	case e.HistoryOnly:
		return step.decide(Record, s.State, "kept in history")
	case direct:
		return r.receiveDirectSend(step, e.Forced)
	}
	step = r.ancestry.place(step, settings, from.Mode)
	if len(step.State.Rivals) > maxRivals || step.State.Head.Vector.Validate() != nil {
		return nack(e, envelope.ReasonRefused, "too many nodes have changed this slot at once")
	}
	if s.snapshotWanted && step.snapshot && step.Action <= Adopt && !e.Deleted &&
		step.Version.Hash == step.State.Head.Hash {
		step.Action = Refill
	}
	if s.hasInSide(step.Version.Hash) {
		step.Reply.Note = inSideNote
	}
	return step
}

// checkFlow says why nothing is taken from a sender. direct is for a collector's explicit send.
func checkFlow(from, to Mode, direct bool) error {
	if flows(from, to) || direct && to != Send && to != Collect {
		return nil
	}
	return fmt.Errorf("a node in mode %s takes nothing from one in mode %s", to, from)
}

type rejection struct {
	reason envelope.Reason
	note   string
}

func corrupt(format string, args ...any) *rejection {
	return &rejection{envelope.ReasonCorrupt, fmt.Sprintf(format, args...)}
}

// verify rebuilds the file that an envelope stands for, and checks payload, base and result.
func (r *Reconciler) verify(s slotState, settings Settings, e envelope.Envelope) (Step, *rejection) {
	step := Step{Version: versionIn(e)}
	switch {
	case !e.PayloadIntact():
		return step, corrupt("payload hash differs")
	case e.Deleted && !e.HistoryOnly:
		return step, nil
	case e.ResultHash.IsZero() && (len(e.Vector) > 0 || e.Type == envelope.Custom):
		return step, corrupt("result hash is absent")
	}
	var err error
	most := settings.MaxSize
	if e.Size > 0 {
		settings.MaxSize = min(most, e.Size)
	}
	if e.Size > most {
		err = delta.ErrTooLarge
	} else if e.Type == envelope.Snapshot {
		step.Data, err = decodeSnapshot(e, settings.MaxSize)
	} else {
		step.Data, step.Patch, err = r.rebuild(s, settings, e)
	}
	switch {
	case errors.Is(err, delta.ErrTooLarge) && settings.MaxSize == e.Size:
		return step, corrupt("the file is longer than the %d bytes stated", e.Size)
	case errors.Is(err, delta.ErrTooLarge):
		return step, &rejection{
			envelope.ReasonRefused, fmt.Sprintf("the file is past this node's limit of %d bytes", settings.MaxSize),
		}
	case errors.Is(err, delta.ErrBase):
		return step, &rejection{envelope.ReasonBase, err.Error() + ": snapshot required"}
	case err != nil:
		return step, corrupt("%v", err)
	}
	step.Version.Hash, step.Version.Size, step.Version.Deleted = envelope.Sum(step.Data), int64(len(step.Data)), false
	if !e.ResultHash.IsZero() && step.Version.Hash != e.ResultHash {
		return step, corrupt("result hash differs")
	}
	return step, nil
}

// rebuild applies a Diff, or looks up the content that an announcement says we already have.
func (r *Reconciler) rebuild(s slotState, settings Settings, e envelope.Envelope) ([]byte, Patch, error) {
	patch := Patch{Base: e.BaseHash, Encoding: diffEncoding(e), Bytes: e.Payload}
	switch {
	case e.Type == envelope.Custom:
		patch = Patch{Base: e.ResultHash}
	case s.baseDropped:
		return nil, Patch{}, fmt.Errorf("%w (dropped)", delta.ErrBase)
	case patch.Base.IsZero():
		patch.Base = s.Head.Hash
	}
	base, err := r.Load(e.Slot, patch.Base)
	if err != nil {
		return nil, Patch{}, fmt.Errorf("%w (%w)", delta.ErrBase, err)
	}
	if e.Type == envelope.Custom {
		return base, Patch{}, nil
	}
	codec, err := delta.Find(patch.Encoding, settings.Codec, delta.Layered{Options: settings.Layers})
	if err != nil {
		return nil, Patch{}, err
	}
	data, err := codec.Apply(base, e.Payload, settings.MaxSize)
	return data, patch, err
}
