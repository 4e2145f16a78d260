// Package study compares training methods fairly: methods × settings × seeds on the
// same splits of the data, beside baselines, with statistics that say which differences hold.
package study
