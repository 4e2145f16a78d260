package main

// define records a formula. Parameters are declared in the order of the Go
// signature. The portable kernel of the same name says what each one does.
func define(field string, record func(f *formula)) *formula {
	f := &formula{field: field}
	record(f)
	return f
}

func formulas() []*formula {
	return append(networkFormulas(),
		define("combine", combine), define("addWeighted", addWeighted), define("mulAdd", mulAdd), define("mul", mul), define("div", div),
		define("moments", moments), define("lower", lower),
		define("clamp", clamp), define("bound", bound), define("exp", exp), define("log", shiftedLog), define("dot", dot), define("largest", largest),
		define("pairFixed", pairFixed),
		define("uniform", uniform), define("normal", normal), define("blend", blend), define("jitter", jitter),
		define("interpolate", interpolate), define("differential", differential), define("particle", particle),
		define("descend", descend), define("adam", adam))
}

func combine(f *formula) {
	dst, x, y, a, b := f.slice("dst"), f.slice("x"), f.slice("y"), f.float("a"), f.float("b")
	dst.store(x.load().mulAdd(a, y.load().mul(b)))
}

func addWeighted(f *formula) {
	dst, rows := f.slice("dst"), []slice{f.slice("a"), f.slice("b"), f.slice("c"), f.slice("d")}
	sum := dst.load()
	for _, row := range rows {
		sum = row.load().mulAdd(f.float(row.name+"Weight"), sum)
	}
	dst.store(sum)
}

func mulAdd(f *formula) {
	dst, base, x, y := f.slice("dst"), f.slice("base"), f.slice("x"), f.slice("y")
	dst.store(x.load().mul(f.float("a")).mulAdd(y.load(), base.load()))
}

func mul(f *formula) {
	dst, x, y := f.slice("dst"), f.slice("x"), f.slice("y")
	dst.store(x.load().mul(f.float("a")).mul(y.load()))
}

func div(f *formula) {
	dst, x, y := f.slice("dst"), f.slice("x"), f.slice("y")
	dst.store(ratio(x.load(), y.load()))
}

func moments(f *formula) {
	first, second, x := f.slice("first"), f.slice("second"), f.slice("x").load()
	weighted := x.mul(f.float("a"))
	second.store(weighted.mulAdd(x, second.load()))
	first.store(weighted.add(first.load()))
}

// lower takes the later place by a maximum, since places rise.
func lower(f *formula) {
	least, places := f.slice("least"), f.slice("places")
	rows := []slice{f.slice("a"), f.slice("b"), f.slice("c"), f.slice("d")}
	first, best, place := f.float("first"), least.load(), places.load()
	for i, row := range rows {
		x := row.load()
		place = x.below(best).and(first.add(i)).max(place)
		best = f.step(opMinNumber, x, best)
	}
	least.store(best)
	places.store(place)
}

func clamp(f *formula) {
	x := f.slice("x")
	x.store(x.load().clamp(f.float("lo"), f.float("hi")))
}

func bound(f *formula) {
	dst, x := f.slice("dst"), f.slice("x").load()
	dst.store(x.clamp(f.slice("lows").load(), f.slice("highs").load()))
}

func exp(f *formula) {
	dst, x := f.slice("dst"), f.slice("x")
	dst.store(ratio(exponential(limited(x.load().mul(f.float("a")), expLimit), 1)))
}

func shiftedLog(f *formula) {
	x := f.slice("x")
	x.store(logarithm(x.load().add(f.float("shift"))))
}

func dot(f *formula) { f.sum(f.slice("x").load().mul(f.slice("y").load())) }

func largest(f *formula) { f.total(opMax, f.slice("x").load().abs()) }

func pairFixed(f *formula) {
	dst, low, high, scale := f.slice("dst"), f.slice("low"), f.slice("high"), f.float("scale")
	dst.store(low.load().mulAdd(scale, rounder).and(uint32(0xffff)).or(high.load().mulAdd(scale, rounder).left(16)))
}

func uniform(f *formula) {
	dst, draw, lo, width := f.slice("dst"), unit(f), f.float("lo"), f.float("width")
	dst.store(draw.mulAdd(width, lo))
}

func normal(f *formula) {
	dst, bits := f.slice("dst"), hash(f)
	t := logarithm(bits.right(1).toFloat().mulAdd(1.0/(1<<32), 0.5/(1<<32))).mul(-2).sqrt()
	numerator := t.polynomial(2.515517, 0.802853, 0.010328)
	dst.store(t.polynomial(1, 1.432788, 0.189269, 0.001308).into(numerator).from(t).xor(bits.left(31)))
}

func blend(f *formula) {
	dst, x, y := f.slice("dst"), f.slice("x"), f.slice("y")
	dst.store(choose(unit(f).below(f.float("p")), y.load(), x.load()))
}

func choose(where, then, otherwise *value) *value {
	return then.xor(otherwise).and(where).xor(otherwise)
}

func differential(f *formula) {
	dst, x, a, b, c, best := f.slice("dst"), f.slice("x"), f.slice("a"), f.slice("b"), f.slice("c"), f.slice("best")
	chosen, ofB := unit(f).below(f.float("p")), f.float("ofB")
	mutant := c.load().mul(f.float("ofC"))
	mutant = b.load().mulAdd(ofB, mutant)
	mutant = a.load().mulAdd(f.float("ofA"), mutant)
	mutant = best.load().mulAdd(f.float("ofBest"), mutant)
	dst.store(choose(chosen, mutant, x.load()).clamp(f.float("lo"), f.float("hi")))
}

func jitter(f *formula) {
	dst, x := f.slice("dst"), f.slice("x")
	step := hash(f).right(8).toFloat().mulAdd(2.0/(1<<24), -1)
	dst.store(step.mulAdd(f.float("reach"), x.load()).clamp(f.float("lo"), f.float("hi")))
}

func interpolate(f *formula) {
	dst, x, y, draw, from := f.slice("dst"), f.slice("x"), f.slice("y"), unit(f), f.float("from")
	share, start := draw.mulAdd(f.float("width"), from), x.load()
	dst.store(y.load().sub(start).mulAdd(share, start).clamp(f.float("lo"), f.float("hi")))
}

func particle(f *formula) {
	dst, x, v, own, best, bits := f.slice("dst"), f.slice("x"), f.slice("v"), f.slice("own"), f.slice("best"), hash(f)
	inertia, c1, c2 := f.float("inertia"), f.float("c1"), f.float("c2")
	r1, r2 := bits.right(16).toFloat().mul(c1), bits.and(uint32(0xffff)).toFloat().mul(c2)
	position := x.load()
	velocity := v.load().mulAdd(inertia, tiny)
	velocity = own.load().sub(position).mulAdd(r1, velocity)
	velocity = best.load().sub(position).mulAdd(r2, velocity).clamp(f.float("slowest"), f.float("fastest"))
	v.store(velocity)
	dst.store(position.add(velocity).clamp(f.float("lo"), f.float("hi")))
}

func descend(f *formula) {
	w, gradient := f.slice("w"), f.slice("gradient")
	takeStep(w, gradient.load().mul(f.float("rate")))
}

func adam(f *formula) {
	w, gradient, m, v := f.slice("w"), f.slice("gradient").load(), f.slice("m"), f.slice("v")
	rate, beta1, beta2 := f.float("rate"), f.float("beta1"), f.float("beta2")
	second := beta2.from(1).mul(gradient).mulAdd(gradient, tiny*1e-15)
	second = v.load().mulAdd(beta2, second)
	v.store(second)
	root := second.sqrt().add(f.float("epsilon"))
	first := beta1.from(1).mulAdd(gradient, tiny)
	first = m.load().mulAdd(beta1, first).sub(tiny)
	m.store(first)
	takeStep(w, root.into(first.mul(rate)))
}

// takeStep declares the parameters keep and floor.
func takeStep(w slice, step *value) {
	old := w.load()
	w.store(old.mul(w.f.float("keep")).sub(step).unless(old.abs().below(w.f.float("floor"))))
}
