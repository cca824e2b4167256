package quictransport

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quic-go/quic-go"

	"savescope/engine/envelope"
	"savescope/engine/replica"
)

// The files in testdata/protocol1 are what the first release put on the wire. Protocol 2 adds to those
// envelopes and changes none: if a test here fails, change the code, never the files. For each of three configurations,
// .sent and .answered are the two sides of a connection, .again is the sender's next one, and .txt is their meaning.
var recordings = map[string]envelope.Serializer{
	"cbor": envelope.CBOR{}, "json": envelope.JSON{}, "json-positional": envelope.JSON{},
}

func frozen(t *testing.T, name string) []byte {
	data, err := os.ReadFile("testdata/protocol1/" + name)
	must(t, err)
	return data
}

type recorded struct {
	envelope.Envelope
	wire []byte // with its length
}

// recording reads a file's frames, each of which today's code must write the same.
func recording(t *testing.T, name string, later envelope.Serializer) (list []recorded) {
	s, stream := envelope.Serializer(envelope.CBOR{}), bytes.NewBuffer(frozen(t, name))
	for ; ; s = later {
		wire := stream.Bytes()
		frame, err := readFrame(stream, testFrameLimit)
		if errors.Is(err, io.EOF) {
			return list
		}
		must(t, err)
		e, err := s.Unmarshal(frame)
		must(t, err)
		list = append(list, recorded{e, wire[:len(wire)-stream.Len()]})

		var again bytes.Buffer
		frame, err = s.Marshal(e)
		must(t, errors.Join(err, writeFrame(&again, frame)))
		if was := list[len(list)-1].wire; !bytes.Equal(again.Bytes(), was) {
			t.Fatalf("%s has\n%q, which is now written\n%q", name, was, again.Bytes())
		}
	}
}

func (e recorded) String() string {
	return fmt.Sprintln(e.Type, e.Channel, e.Topic, e.Slot, e.Sequence, e.Epoch,
		e.Time.Format(time.RFC3339Nano), e.Saved.Format(time.RFC3339Nano),
		e.Encoding, len(e.Payload), e.PayloadHash.Short(), e.BaseHash.Short(), e.ResultHash.Short(),
		e.Size, e.Vector, e.Made.ID, e.Made.Count,
		e.Origin.ID, e.Origin.Name, e.Deleted, e.HistoryOnly, e.Reason, e.Note, e.Took)
}

func TestFrozenFramesKeepTheirMeaning(t *testing.T) {
	for name, s := range recordings {
		var got strings.Builder
		for _, side := range []string{".sent", ".answered", ".again"} {
			for _, e := range recording(t, name+side, s) {
				got.WriteString(side + " " + strings.Join(strings.Fields(e.String()), " ") + "\n")
			}
		}
		if got.String() != string(frozen(t, name+".txt")) {
			t.Errorf("%s now reads as:\n%s", name, &got)
		}
	}
}

func dialAs(t *testing.T, n *node, key Identity, protocol string) *quic.Conn {
	certificate, err := key.certificate()
	must(t, err)
	config := pinned(certificate, protocol, expect(n.peer().ID))
	conn, err := quic.DialAddr(t.Context(), n.peer().Address, config, quicConfig)
	must(t, err)
	t.Cleanup(func() { must(t, conn.CloseWithError(0, "")) })
	return conn
}

// The first release sends its Hello, and then shows whatever error it gets in reading ours.
func TestTheFirstReleaseIsToldToUpgradeWhicheverEndDials(t *testing.T) {
	const why = "deck speaks protocol 1, and the other needs 2; upgrade savescope on deck"
	key := NewIdentity()
	greet := func(n *node, stream *quic.Stream, err error) {
		must(t, err)
		_, err = stream.Write(recording(t, "cbor.sent", envelope.CBOR{})[0].wire)
		must(t, err)
		_, err = readFrame(stream, helloLimit)
		says(t, describeClose(err), "it said: "+why)
		n.await(failure(why))
	}
	listening := start(t, NewIdentity(), loopback, Peer{ID: key.ID()})
	stream, err := dialAs(t, listening, key, "savescope").OpenStream()
	greet(listening, stream, err)

	certificate, err := key.certificate()
	must(t, err)
	config := pinned(certificate, "savescope", func(ID) error { return nil })
	listener, err := quic.ListenAddr(loopback, config, quicConfig)
	must(t, err)
	t.Cleanup(func() { must(t, listener.Close()) })
	dialling := start(t, NewIdentity(), "", Peer{key.ID(), listener.Addr().String()})
	conn, err := listener.Accept(t.Context())
	must(t, err)
	stream, err = conn.AcceptStream(t.Context())
	greet(dialling, stream, err)
}

// replayTo connects with today's Hello, and returns a way to send later frames in order.
func replayTo(t *testing.T, n *node, key Identity, s envelope.Serializer) (send func(recorded)) {
	conn := dialAs(t, n, key, alpn)
	greeting := plainGreeting()
	greeting[4], greeting[6] = "deck", s.Name()
	first, err := conn.OpenStream()
	must(t, err)
	must(t, writeFrame(first, helloFrame(t, greeting)))
	later, err := conn.OpenUniStream()
	must(t, err)
	return func(e recorded) {
		_, err := later.Write(e.wire)
		must(t, err)
	}
}

func TestAFrozenExchangeGetsTheSameAnswers(t *testing.T) {
	for name, s := range recordings {
		t.Run(name, func(t *testing.T) {
			key := NewIdentity()
			n := start(t, NewIdentity(), loopback, Peer{ID: key.ID()})
			sent, answered := recording(t, name+".sent", s), recording(t, name+".answered", s)
			send, heads := replayTo(t, n, key, s), map[string]recorded{}
			for _, e := range sent[1:] {
				answers := func(a envelope.Envelope) bool {
					return a.Slot != "" && a.Slot == e.Slot && a.Sequence == e.Sequence
				}
				i := slices.IndexFunc(answered, func(a recorded) bool { return answers(a.Envelope) })
				if i >= 0 && answered[i].Reason == envelope.ReasonBase {
					n.Reconciler().DropBase(e.Slot) // as was done then
				}
				send(e)
				if i < 0 {
					continue
				}
				sent := func(a replica.Event) bool { return a.Kind == replica.Sent && answers(a.Envelope) }
				got := n.await(sent).Envelope
				if got.Type != answered[i].Type || got.Reason != answered[i].Reason {
					t.Fatalf("%swas answered with %sand is now with %s", e, answered[i], recorded{Envelope: got})
				} else if !e.HistoryOnly {
					heads[e.Slot] = e
				}
			}

			again := recording(t, name+".again", s)
			send = replayTo(t, n, key, s)
			for _, e := range again[1:] {
				send(e)
			}
			until(t, "the index shows that nothing differs", func() bool {
				reconnected := len(n.seen(kind(replica.Connected))) == 2
				return reconnected && !slices.ContainsFunc(n.Reconciler().Slots(), func(slot string) bool {
					p := n.Progress(slot)
					return p.Pending() || len(p.Links) != 1 || p.Links[0].Hash != heads[slot].ResultHash
				})
			})
			state := fmt.Sprint(n.Reconciler().Slots(), n.Connections()[0].Peer)
			says(t, state, "[old.sav packed/slot2.gz slot1.sav]", "deck both")
			for slot, e := range heads {
				if head := n.Reconciler().State(slot).Head; head.Hash != e.ResultHash || !head.Vector.Equal(e.Vector) {
					t.Errorf("%s ends as %+v, not as %s", slot, head, e)
				}
			}
		})
	}
}

func TestAFrozenInviteStillOpens(t *testing.T) {
	text := strings.TrimSpace(string(frozen(t, "invite")))
	key, err := hex.DecodeString("c1ddb7e894d097f32da59ef8db99c87df97892b2363acf36dfd4e6b914af4efa")
	must(t, err)
	want := Token{
		ID: idOf(key), Name: "studio 日本", Addresses: []string{"127.0.0.1:47474", "[::1]:47475"},
		Secret: Secret([]byte("sixteen-byte-key")), Expires: time.Unix(1_800_000_000, 0), Mode: "both", Collects: true,
	}
	if got, err := ParseToken(text); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("it opens as %+v, %v", got, err)
	}
	if got, err := want.Encode(); err != nil || got != text {
		t.Errorf("it is now written %s, %v", got, err)
	}
	says(t, want.ID, "EOAXDY-WWX7TO-JJ73CN-EK77XY-T2MJ2K-XMYVAN")
}
