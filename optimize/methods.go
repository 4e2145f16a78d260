package optimize

// Methods lists the built-in methods.
func Methods() []Method {
	return []Method{PSO(), ES(), GA(), SNES(), OpenES(), DE(), CMAES()}
}
