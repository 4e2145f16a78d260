// Package study compares training methods fairly: methods × settings × seeds on one
// split of one data set, beside baselines, with statistics that say which differences hold.
package study
