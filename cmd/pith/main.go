// Command pith sits between an AI agent and its MCP servers, and cuts the
// tokens spent on tool catalogs and results.
package main

import (
	"os"

	"github.com/pith/pith/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args)) }
