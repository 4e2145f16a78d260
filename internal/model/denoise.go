package model

import (
	"errors"
	"runtime"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
)

// Denoise is the task whose models take images of any size.
const Denoise = "denoise"

// A span is a tile's extent in one direction, and the part of it that is kept.
type span struct{ start, end, keepStart, keepEnd int }

// spans cuts a length into tiles that reach so far beyond what they keep.
func spans(length, reach, period int) (list []span) {
	const side = 128
	step := kernel.CeilDiv(kernel.CeilDiv(length, kernel.CeilDiv(length, side)), period) * period
	for at := 0; at < length; at += step {
		list = append(list, span{max(at-reach, 0), min(at+step+reach, length), at, min(at+step, length)})
	}
	return list
}

// Denoise runs a denoiser on count images of any size, on all cores. It goes tile
// by tile, in little memory, with the same result as on whole images. read fills and
// write takes a run of scaled values, which starts at a place counted through all images.
func (r *Runner) Denoise(count, height, width int, read, write func(at int, values []float32)) error {
	net, params := r.nets[0], r.model.Members[0].Parameters
	if r.model.Training.Task != Denoise || !net.Convolutional() || net.Image == nil {
		return errors.New("the model takes images of one size only; train one with `task=denoise`")
	}
	reach, period := net.Reach()
	down, across, channels := spans(height, reach, period), spans(width, reach, period), net.Image.Channels
	predictors := map[[2]int]*network.Predictor{}
	for _, y := range down {
		for _, x := range across {
			if size := [2]int{y.end - y.start, x.end - x.start}; predictors[size] == nil {
				resized, err := network.New(net.Resized(size[0], size[1]))
				if err != nil || resized.Size != len(params) || resized.Output().Shape != *resized.Image {
					return errors.Join(errors.New("the model's network does not take images of this size"), err)
				}
				predictors[size] = network.NewPredictor(resized, params)
			}
		}
	}
	tiles := len(down) * len(across)
	pool := parallel.NewPool(min(max(count*tiles, 1), runtime.GOMAXPROCS(0)))
	defer pool.Close()
	rooms := make([][2][]float32, pool.Threads())
	pool.Run(count*tiles, func(worker, i int) {
		y, x := down[i%tiles/len(across)], across[i%len(across)]
		lines, length := y.end-y.start, (x.end-x.start)*channels
		in, out := kernel.Resize(&rooms[worker][0], lines*length), kernel.Resize(&rooms[worker][1], lines*length)
		at := func(line, pixel int) int { return ((i/tiles*height+line)*width + pixel) * channels }
		for line := range lines {
			read(at(y.start+line, x.start), in[line*length:][:length])
		}
		predictors[[2]int{lines, x.end - x.start}].Reconstruct(out, in)
		for line := y.keepStart; line < y.keepEnd; line++ {
			write(at(line, x.keepStart), out[(line-y.start)*length:][(x.keepStart-x.start)*channels:(x.keepEnd-x.start)*channels])
		}
	})
	return nil
}
