package kernel

func simdFamilies() []*family { return nil }
