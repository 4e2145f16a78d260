// Package cluster does the runs of a study on many machines, through Temporal.
//
// A study is a workflow and each of its runs an activity, which calls the same
// [study.Job.Execute] as a local run. Rows, jobs, checkpoints and results pass
// through a store, so that Temporal sees only their names.
package cluster
