package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/cli/terminal"
)

func newMethodsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "methods [NAME]",
		Short: "List the training methods, or one method's own settings",
		Example: `  evoae methods
  evoae methods pso`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: methodNames(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return listMethods(cmd.OutOrStdout())
			}
			for _, method := range evoae.Methods() {
				if method.Name == args[0] {
					return describeMethod(cmd.OutOrStdout(), method)
				}
			}
			return usageErrorf("%q is not one of %s", args[0], strings.Join(methodNames(), ", "))
		},
	}
}

func listMethods(w io.Writer) error {
	rows := [][]string{{"method", "what it does"}}
	for _, method := range evoae.Methods() {
		rows = append(rows, []string{method.Name, method.Summary})
	}
	return terminal.Table(w, rows)
}

func describeMethod(w io.Writer, method evoae.Method) error {
	if _, err := fmt.Fprintf(w, "%s: %s\n", method.Name, method.Summary); err != nil || len(method.Settings) == 0 {
		return err
	}
	rows := [][]string{nil, {"--set", "default", "meaning"}}
	for _, setting := range method.Settings {
		rows = append(rows, []string{setting.Name, fmt.Sprint(setting.Default), withFlags(setting.Help)})
	}
	return terminal.Table(w, rows)
}
