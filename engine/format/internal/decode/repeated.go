package decode

import "savescope/engine/tree"

// GroupRepeated makes the members since a mark that share a key one Repeated list, where the first of them was.
func (b *Builder) GroupRepeated(mark int) {
	if b.Last() == nil || b.Mark()-mark < 2 {
		return
	}
	members, places := b.Since(mark), map[string]int{}
	grouped := members[:0]
	for _, member := range members {
		place, repeated := places[member.Key]
		if !repeated {
			places[member.Key] = len(grouped)
			grouped = append(grouped, member)
			continue
		}
		list := &grouped[place]
		if !list.Repeated {
			first := *list
			first.Key = ""
			*list = tree.Node{Key: member.Key, Kind: tree.List, Repeated: true, Children: []tree.Node{first}}
		}
		member.Key = ""
		list.Children = append(list.Children, member)
	}
	b.Drop(mark + len(grouped))
}
