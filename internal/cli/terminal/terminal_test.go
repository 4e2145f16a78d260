package terminal

import (
	"image"
	"image/color"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
	"pgregory.net/rapid"
)

func TestNoControlCharacterGetsThrough(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Pieces are written one by one, so that characters are split between writes.
		pieces := rapid.SliceOf(rapid.SampledFrom([]string{"\x1b", "\xc2", "\x9b", "\r", "\a", "\x7f", "\u202e", "é", "a", "\n"})).Draw(t, "pieces")
		var shown strings.Builder
		w := harmless(&shown)
		for _, piece := range pieces {
			if _, err := w.Write([]byte(piece)); err != nil {
				t.Fatal(err)
			}
		}
		all := strings.Join(pieces, "")
		for _, text := range []string{strings.ReplaceAll(shown.String(), "\n", ""), Text(all)} {
			if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) || strings.Contains(text, "\u202e") {
				t.Fatalf("%q is shown as %q", all, text)
			}
			if strings.Count(text, "é") != strings.Count(all, "é") {
				t.Fatalf("%q lost letters: %q", all, text)
			}
		}
	})
}

func TestTheTimeLeftForgetsAnEarlyLeap(t *testing.T) {
	p := StartProgress(&strings.Builder{}, "study")
	clock := time.Now()
	p.now = func() time.Time { return clock }
	p.Update(0, "")
	for second := range 9 {
		clock = clock.Add(time.Second)
		p.Update(0.75+float64(second)/1024, "")
	}
	if got := p.facts()[1]; got != "4m8s left" {
		t.Errorf("248 steps of a second each are %s", got)
	}
}

func TestPlainProgressIsOccasionalAndAllowsForAResume(t *testing.T) {
	var out strings.Builder
	p := StartProgress(&out, "training")
	defer p.Stop()
	clock := p.nextLine.Add(-firstLineInterval)
	p.now = func() time.Time { return clock }
	for second := range 21 {
		p.Update(0.5+float64(second)/128, "mse 0.1")
		if p.Due() {
			t.Fatal("an update is due right after the last")
		}
		clock = clock.Add(time.Second)
	}
	want := `training: 51%, 1m2s left, mse 0.1
training: 54%, 58s left, mse 0.1
training: 60%, 50s left, mse 0.1
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

func TestBarFitsAnyWidth(t *testing.T) {
	p := StartProgress(&strings.Builder{}, "training")
	for _, fraction := range []float64{-1, 0, 0.5, 1, 7} {
		p.Update(fraction, "層 2 of 4, mse 0.0123")
		for width := 1; width < 200; width++ {
			if line := p.barLine(width); runewidth.StringWidth(line) > width {
				t.Fatalf("%q is wider than %d", line, width)
			}
		}
	}
}

func TestTableAlignsWordsLeftAndNumbersRight(t *testing.T) {
	var out strings.Builder
	if err := Table(&out, [][]string{{"name", "rows", "note"}, {"名前", "7", "a\nb"}, {"x", "12,000", ""}}); err != nil {
		t.Fatal(err)
	}
	want := "name    rows  note\n名前       7  a␊b\nx     12,000\n"
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

func TestPairsAsText(t *testing.T) {
	flat := func(level uint8, side int) image.Image {
		picture := image.NewGray(image.Rect(0, 0, side, side))
		for i := range picture.Pix {
			picture.Pix[i] = level
		}
		return picture
	}
	var out strings.Builder
	for background, want := range map[uint8]string{0: "\n    +++       @@@", 255: "\n    ===   @@@"} {
		out.Reset()
		if err := Pairs(&out, []image.Image{flat(background, 3), flat(0, 3)}, []image.Image{flat(128, 3), flat(255, 3)}, 1); err != nil {
			t.Fatal(err)
		}
		if want += want + "\n"; out.String() != want {
			t.Errorf("on a background of %d: got %q, want %q", background, &out, want)
		}
	}

	out.Reset()
	large := []image.Image{flat(200, 500), flat(200, 500), flat(200, 500)}
	if err := Pairs(&out, large, large, 2); err != nil {
		t.Fatal(err)
	}
	if got, want := strings.Count(out.String(), "#"), 4*largestSide*largestSide/2; got != want {
		t.Errorf("two bands of large pictures fill %d cells, want %d", got, want)
	}
}

func TestPaletteIndex(t *testing.T) {
	for c, want := range map[color.RGBA]int{{A: 255}: 232, {255, 255, 255, 255}: 255, {R: 255, A: 255}: 196, {0, 135, 215, 255}: 32} {
		if got := paletteIndex(c); got != want {
			t.Errorf("%v is colour %d, want %d", c, got, want)
		}
	}
}
