package format

import (
	"fmt"

	"savescope/engine/layer"
	"savescope/engine/tree"
)

const (
	maxArchives = 3       // one inside another
	mixed       = "mixed" // the format of an archive whose members have several
)

// openArchive makes each member a child. The archive's own checksums are its proof, so checking looks no deeper.
func (o *opener) openArchive(doc *Document) {
	if !o.build {
		return
	}
	if o.archives++; o.archives > maxArchives {
		doc.Cause = fmt.Sprintf("it has more than %d archives, one inside another", maxArchives)
	} else {
		o.openMembers(doc)
	}
	o.archives--
}

func (o *opener) openMembers(doc *Document) {
	const memberSize = 1 << 10 // the memory of a member's Document and node, and of its entry in the directory
	if err := o.takeForTree(memberSize * len(doc.stack.Members)); err != nil {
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
		child, err := o.memberNode(m, member)
		if err != nil {
			doc.refuse(err)
			doc.members = nil
			return
		}
		if member.Tree != nil && doc.Format == Binary {
			doc.Format = member.Format
		} else if member.Tree != nil && doc.Format != member.Format {
			doc.Format = mixed
		}
		if member.Refusal != nil && doc.Refusal == nil {
			doc.refuse(fmt.Errorf("its member %q is not decoded: %w", m.Name, member.Refusal))
		}
		doc.Locked = doc.Locked || member.Locked && member.Wrapped
		root.Children, doc.members = append(root.Children, child), append(doc.members, member)
	}
	doc.Tree = root
}

// memberNode returns a member's tree or, if it has none, its bytes.
func (o *opener) memberNode(m layer.Member, member Document) (tree.Node, error) {
	if member.Tree != nil {
		child := *member.Tree
		child.Key = m.Name
		return child, nil
	}
	if err := o.takeForTree(len(m.Data)); err != nil {
		return tree.Node{}, err
	}
	return tree.Node{Key: m.Name, Kind: tree.Bytes, Text: string(m.Data)}, nil
}

// takeForTree is called before allocating a part of the tree that no builder makes.
func (o *opener) takeForTree(size int) error {
	err := o.opts.Claim().TakeBlock(int64(size))
	if err == nil {
		o.treeSize += int64(size)
	}
	return err
}
