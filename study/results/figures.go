package results

// A Table is text in rows and columns. Its cells are plain text, and may hold users' words.
type Table struct {
	Name   string // usable as a file name
	Title  string
	Note   string
	Header []string
	Rows   [][]string
}

// A Chart is a set of lines: a sweep, or one of a paper's figures.
type Chart struct {
	Name           string // usable as a file name
	Title          string
	XLabel, YLabel string
	// Ticks, if set, names the positions 0, 1, 2... of an axis that is not numeric.
	Ticks []string
	Lines []Line
}

// A Line is one series of a Chart. Low and High, if set, bound a band around Y.
type Line struct {
	Name            string
	X, Y, Low, High []float64
}

// A Sheet is a grid of images, such as originals above their reconstructions.
type Sheet struct {
	Name                    string // usable as a file name
	Title                   string
	Width, Height, Channels int
	Rows                    []SheetRow
}

// A SheetRow is one row of a Sheet. Each image is laid out like a row of the data, scaled to [0, 1].
type SheetRow struct {
	Label  string
	Images [][]float32
}
