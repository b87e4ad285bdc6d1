package main

import "github.com/spf13/cobra"

// NATS does not run in a browser. These let the rest of the tool build for one.

func hubCommand() *cobra.Command { return &cobra.Command{Use: "hub", Hidden: true} }

func addFleet(*cobra.Command, *loadFlags) {}
