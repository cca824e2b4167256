package format

import (
	"fmt"
	"slices"
	"unsafe"

	"savescope/engine/layer"
	"savescope/engine/tree"
)

const (
	maxArchives = 3       // one inside another
	mixed       = "mixed" // the format of an archive whose members have several

	// It takes up to a second to find that a member's tree does not fit. After so many such members, only the small
	// ones are still decoded.
	mostTooLarge, smallMember = 2, 1 << 20
)

// openArchive makes each member a child. The archive's own checksums are its proof, so checking looks no deeper.
func (o *opener) openArchive(doc *Document) {
	if doc.Layers[len(doc.Layers)-1] == layer.PartsName && o.archives < maxArchives {
		o.checkLastPart(doc)
	}
	if !o.build {
		return
	}
	o.archives++
	if o.archives > maxArchives {
		doc.Cause = fmt.Sprintf("it has more than %d archives, one inside another", maxArchives)
	} else {
		o.openMembers(doc)
	}
	o.archives--
}

// checkLastPart finds a cut in parts that have no checksum, and no mark at their end.
func (o *opener) checkLastPart(doc *Document) {
	claim := o.opts.Claim()
	defer claim.DropTo(claim.Taken())
	last := doc.stack.Members[len(doc.stack.Members)-1]
	checker := opener{opts: o.opts, archives: o.archives + 1}
	if part := checker.open(last.Data); part.Proof == Broken {
		doc.Proof, doc.Cause = Broken, fmt.Sprintf("in its member %q, %s", last.Name, part.Cause)
	}
}

func (o *opener) openMembers(doc *Document) {
	const memberSize = 1 << 10 // the memory of a member's Document and node, and of its entry in the directory
	if err := o.reserveForTree(memberSize * len(doc.stack.Members)); err != nil {
		doc.refuse(err)
		return
	}
	root := &tree.Node{Kind: tree.Object}
	for _, m := range doc.stack.Members {
		o.opts = o.opts.After(int64(len(m.Data)))
	}
	for _, m := range doc.stack.Members {
		member := o.open(m.Data)
		if len(member.Layers) > 0 {
			o.opts = o.opts.After(int64(len(member.Payload)))
		}
		if member.Refusal != nil && !member.Wrapped && member.Tree == nil {
			o.tooLarge = append(o.tooLarge, member.Refusal)
		}
		if member.Fields() != nil && doc.Format == Binary {
			doc.Format = member.Format
		} else if member.Fields() != nil && doc.Format != member.Format {
			doc.Format = mixed
		}
		if member.Refusal != nil && doc.Refusal == nil {
			doc.refuse(fmt.Errorf("its member %q is not decoded: %w", m.Name, member.Refusal))
		}
		doc.Locked = doc.Locked || member.Locked && member.Wrapped
		root.Children = append(root.Children, o.memberNode(m, member))
		doc.members = append(doc.members, member)
	}
	isLines := func(member Document) bool { return member.IsLines() }
	if i := slices.IndexFunc(doc.members, isLines); i >= 0 && doc.Format == Binary { // else it is only a note
		doc.Format = doc.members[i].Format
	}
	doc.Tree = root
}

// memberNode returns a member's tree or, if it has none, its bytes.
func (o *opener) memberNode(m layer.Member, member Document) tree.Node {
	if member.Tree != nil {
		child := *member.Tree
		child.Key = m.Name
		return child
	}
	// A member's bytes are never changed, so the tree shares them. They are paid for, and now last as long as it does.
	o.treeSize += int64(len(m.Data))
	return tree.Node{Key: m.Name, Kind: tree.Bytes, Text: unsafe.String(unsafe.SliceData(m.Data), len(m.Data))}
}

// reserveForTree is called before allocating a part of the tree that no builder makes.
func (o *opener) reserveForTree(size int) error {
	err := o.opts.Claim().TakeBlock(int64(size))
	if err == nil {
		o.treeSize += int64(size)
	}
	return err
}
