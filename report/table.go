package report

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/report/internal/figure"
)

// A columnKind decides how a column is aligned and whether it wraps.
type columnKind string

const (
	numberColumn columnKind = "number"
	wordColumn   columnKind = "word"
	proseColumn  columnKind = "prose"
)

// Cells returns the rows, each as wide as the header.
func (t table) Cells() [][]string {
	rows := make([][]string, len(t.Rows))
	for i, row := range t.Rows {
		rows[i] = make([]string, len(t.Header))
		copy(rows[i], row)
	}
	return rows
}

// Kinds returns the kind of each column.
func (t table) Kinds() []columnKind {
	const longestWord = 36
	kinds, rows := make([]columnKind, len(t.Header)), t.Cells()
	for j := range kinds {
		kinds[j] = numberColumn
		for _, row := range rows {
			if utf8.RuneCountInString(row[j]) > longestWord {
				kinds[j] = proseColumn
				break
			}
			if rest := strings.TrimLeft(row[j], "-−–+<>[(. "); rest != "" && !unicode.IsDigit(rune(rest[0])) {
				kinds[j] = wordColumn
			}
		}
	}
	return kinds
}

func (t table) writeCSV(w io.Writer) error {
	rows := t.Cells()
	columns := make([]*feature.Table, len(t.Header))
	for j, name := range t.Header {
		values := make([]string, len(rows))
		for i, row := range rows {
			values[i] = row[j]
		}
		columns[j] = feature.FromText(name, values)
	}
	csv, err := dataset.NewWriter(w, ".csv")
	if err != nil {
		return err
	}
	return errors.Join(csv.Write(columns...), csv.Close())
}

func (t table) writeMarkdown(w io.Writer) error {
	var text strings.Builder
	line := func(cells []string) { fmt.Fprintf(&text, "| %s |\n", joinEscaped(cells, " | ", escapeMarkdown)) }
	fmt.Fprintf(&text, "**%s**\n\n", escapeMarkdown(t.Title))
	line(t.Header)
	for _, kind := range t.Kinds() {
		text.WriteString(map[columnKind]string{numberColumn: "|--:", wordColumn: "|---", proseColumn: "|---"}[kind])
	}
	text.WriteString("|\n")
	for _, row := range t.Cells() {
		line(row)
	}
	if t.Note != "" {
		fmt.Fprintf(&text, "\n%s\n", escapeMarkdown(t.Note))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// writeLaTeX writes a table that needs no package.
func (t table) writeLaTeX(w io.Writer) error {
	var text strings.Builder
	line := func(cells []string) { fmt.Fprintf(&text, "%s \\\\\n", joinEscaped(cells, " & ", escapeLaTeX)) }
	fmt.Fprintf(&text, "\\begin{table}\n\\centering\\small\n\\caption{%s}\n\\begin{tabular}{", escapeLaTeX(strings.TrimSuffix(t.Title, ".")+". "+t.Note))
	for _, kind := range t.Kinds() {
		text.WriteString(map[columnKind]string{numberColumn: "r", wordColumn: "l", proseColumn: `p{0.35\linewidth}`}[kind])
	}
	text.WriteString("}\n\\hline\n")
	line(t.Header)
	text.WriteString("\\hline\n")
	for _, row := range t.Cells() {
		line(row)
	}
	text.WriteString("\\hline\n\\end{tabular}\n\\end{table}\n")
	_, err := io.WriteString(w, text.String())
	return err
}

func joinEscaped(cells []string, separator string, escape func(string) string) string {
	escaped := make([]string, len(cells))
	for i, cell := range cells {
		escaped[i] = escape(cell)
	}
	return strings.Join(escaped, separator)
}

func escapeMarkdown(text string) string {
	var escaped strings.Builder
	for _, r := range oneLine(text) {
		if strings.ContainsRune("\\`*_[]<>|&~$#", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

// latexEscapes also braces [ and *, which would be options of the \\ before a row.
var latexEscapes = strings.NewReplacer(
	`\`, `\textbackslash{}`, "{", `\{`, "}", `\}`, "$", `\$`, "&", `\&`, "#", `\#`, "_", `\_`, "%", `\%`,
	"^", `\textasciicircum{}`, "~", `\textasciitilde{}`, "<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`,
	"[", "{[}", "]", "{]}", "*", "{*}", "--", "-{}-{}", "`", `\textasciigrave{}`, `"`, `\texttt{"}`,
	"−", "$-$", "≤", `$\leq$`, "≥", `$\geq$`, "≈", `$\approx$`, "λ", `$\lambda$`, "μ", `$\mu$`, "σ", `$\sigma$`,
)

func escapeLaTeX(text string) string { return latexEscapes.Replace(oneLine(text)) }

func oneLine(text string) string { return strings.TrimSpace(strings.Map(figure.Printable, text)) }
