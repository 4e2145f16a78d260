package cells

// IDs returns a copy of some columns as ids, or nil if there are none.
func (g *Grid) IDs(columns []int) *Grid {
	if len(columns) == 0 {
		return nil
	}
	ids, block := &Grid{HasNames: true, AreIDs: true}, &Block{Rows: g.Len()}
	for _, column := range columns {
		ids.Header, ids.Types = append(ids.Header, g.Header[column]), append(ids.Types, g.Type(column))
	}
	for row := range g.Len() {
		for _, column := range columns {
			block.Doubles = append(block.Doubles, WordCell(len(block.Words)))
			block.Words = append(block.Words, g.Text(row, column))
		}
	}
	ids.Append(block)
	return ids
}
