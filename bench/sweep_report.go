package main

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/evoae/evoae/internal/atomicfile"
	"github.com/evoae/evoae/internal/memory"
)

func (s *sweep) report(results []result, csvFile string) (err error) {
	atCeiling := func(r result) bool { return r.against == ceilingName }
	for _, table := range []struct {
		title string
		rows  [][]string
	}{
		{"Cells with a peer, the worst first", ranking(results, func(r result) bool { return !atCeiling(r) })},
		{"Cells without a peer, the worst first", ranking(results, atCeiling)},
		{"Growth from the usual size to ten times its rows or width, the worst first", growth(results)},
		{"Speeds beside the peers, by job and kernels", medians(slices.DeleteFunc(slices.Clone(results), atCeiling))},
		{"Cells that failed", failures(results)},
	} {
		if len(table.rows) > 1 {
			err = errors.Join(err, s.printTable(table.title, table.rows))
		}
	}
	if csvFile != "" {
		err = errors.Join(err, atomicfile.Write(csvFile, func(w io.Writer) error { return csv.NewWriter(w).WriteAll(records(results)) }))
	}
	return err
}

// speed is above 1 where evoae beats the yardstick.
func (r result) speed() float64 { return r.time / cmp.Or(r.seconds, 1) }

func ranking(results []result, wanted func(result) bool) [][]string {
	rows := [][]string{{"cell", "data", "evoae", "memory", "yardstick", "", "speed"}}
	for _, r := range slices.SortedStableFunc(slices.Values(results), func(a, b result) int { return cmp.Compare(a.speed(), b.speed()) }) {
		if !wanted(r) || r.seconds == 0 {
			continue
		}
		peak, theirs := unknown, unknown
		if r.peak > 0 {
			peak = memory.Format(r.peak)
		}
		if r.time > 0 {
			theirs = duration(r.time)
		}
		shape := fmt.Sprintf("%d × %d", r.data.count(), r.data.columns)
		rows = append(rows, []string{r.String(), shape, duration(r.seconds), peak, r.against, theirs, ratio(r.time, r.seconds)})
	}
	return rows
}

// growth compares each cell of ten times the size with the usual one of its kind.
func growth(results []result) [][]string {
	var pairs [][2]result
	for _, large := range results {
		name := large.sized(usual).String()
		i := slices.IndexFunc(results, func(r result) bool { return r.String() == name })
		if i >= 0 && results[i].seconds > 0 && (large.size == longer.name || large.size == wider.name) {
			pairs = append(pairs, [2]result{results[i], large})
		}
	}
	worst := func(p [2]result) float64 {
		return max(p[1].seconds/p[0].seconds, float64(p[1].peak)/float64(max(p[0].peak, 1)))
	}
	slices.SortStableFunc(pairs, func(a, b [2]result) int { return cmp.Compare(worst(b), worst(a)) })
	rows := [][]string{{"cell", "time", "memory", "yardstick"}}
	for _, p := range pairs {
		small, large := p[0], p[1]
		rows = append(rows, []string{
			large.String(), ratio(large.seconds, small.seconds), ratio(float64(large.peak), float64(small.peak)), ratio(large.time, small.time),
		})
	}
	return rows
}

// medians has a row for each job and family of kernels, and then one for each family.
func medians(results []result) [][]string {
	const overall = "all jobs"
	var keys [][2]string
	groups := map[[2]string][]result{}
	for _, jobOf := range []func(result) string{func(r result) string { return r.job.name }, func(result) string { return overall }} {
		for _, r := range results {
			if key := [2]string{jobOf(r), r.family}; r.time > 0 {
				if groups[key] = append(groups[key], r); len(groups[key]) == 1 {
					keys = append(keys, key)
				}
			}
		}
	}
	rows := [][]string{{"job", "kernels", "cells", "median", "least", "below 1", "of them tiny"}}
	for _, key := range keys {
		var speeds []float64
		below, tinyBelow := 0, 0
		for _, r := range groups[key] {
			if speeds = append(speeds, r.speed()); r.speed() < 1 {
				if below++; r.size == tiny.name {
					tinyBelow++
				}
			}
		}
		slices.Sort(speeds)
		n := len(speeds)
		rows = append(rows, words([]any{key[0], key[1], n, ratio(speeds[(n-1)/2]+speeds[n/2], 2), ratio(speeds[0], 1), below, tinyBelow}))
	}
	return rows
}

func failures(results []result) [][]string {
	rows := [][]string{{"cell", "cause"}}
	for _, r := range results {
		if r.failure != nil {
			rows = append(rows, []string{r.String(), r.cause()})
		}
	}
	return rows
}

func (r result) cause() string {
	if r.failure == nil {
		return ""
	}
	return lastLine(r.failure.Error())
}

func records(results []result) [][]string {
	rows := [][]string{{"job", "way", "size", "format", "threads", "kernels", "rows", "columns", "seconds", "peak_bytes", "yardstick", "yardstick_seconds", "speed", "failure"}}
	for _, r := range results {
		rows = append(rows, words([]any{
			r.job.name, r.way, r.size, r.format, r.threads, r.family, r.data.count(), r.data.columns,
			float32(r.seconds), r.peak, r.against, float32(r.time), float32(r.speed()), r.cause(),
		}))
	}
	return rows
}

const unknown = "-"

func ratio(a, b float64) string {
	if a == 0 || b == 0 {
		return unknown
	}
	return fmt.Sprintf("%.2f", a/b)
}
