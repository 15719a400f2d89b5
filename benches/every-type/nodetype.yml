# One node of each built-in type, for the benchmarks of their emitters.
name: every-type
