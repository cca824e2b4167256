package format

import (
	"savescope/engine/format/internal/decode"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

// Skimmer opens one version of a save after another, for one goroutine. Where their format allows, its trees lack what
// some fields do not need, and share their unchanged parts with each other. Nobody may change those trees.
type Skimmer struct {
	reach    *tree.Reach
	byFormat map[string]decode.Skimmer
}

// NewSkimmer returns a Skimmer for some fields.
func NewSkimmer(reach *tree.Reach) *Skimmer {
	return &Skimmer{reach: reach, byFormat: map[string]decode.Skimmer{}}
}

// Open is the package's Open. The data may not change afterwards. A nil Skimmer builds every tree whole.
func (s *Skimmer) Open(data []byte, opts layer.Options) Document {
	return openWith(opener{skimmer: s}, data, opts)
}

// skim builds the tree of a whole payload, if its format can skim.
func (s *Skimmer) skim(f *row, payload []byte, b *decode.Builder) bool {
	if s == nil || f.skimmer == nil {
		return false
	}
	if s.byFormat[f.name] == nil {
		s.byFormat[f.name] = f.skimmer(s.reach)
	}
	if s.byFormat[f.name].Skim(payload, b) {
		return true
	}
	b.Drop(0)
	return false
}
