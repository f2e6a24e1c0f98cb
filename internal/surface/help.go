package surface

import (
	"context"

	"github.com/pith/pith/internal/rawjson"
	"github.com/pith/pith/internal/wire"
)

// Help is the surface of CLI mode: for each server, one tool that explains its command.
type Help struct {
	Backends
	Commands []Command
}

// Command is a shell command that stands for a server.
type Command struct {
	Tool    string // the name of its help tool
	Summary string
	Help    func() string
}

// Handle implements downstream.Handler.
func (h *Help) Handle(ctx context.Context, call wire.Call) (*wire.Message, error) {
	var tools []rawjson.Value
	for _, command := range h.Commands {
		if call.Method == wire.CallTool && call.Params.Text("name") == command.Tool {
			return textResponse(command.Help()), nil
		}
		tools = append(tools, ownTool{name: command.Tool, description: command.Summary, readOnly: true}.json())
	}
	switch call.Method {
	case wire.ListTools:
		return listResponse("tools", tools), nil
	case wire.CallTool:
		return wire.Result(wire.ErrorResult("In CLI mode, tools are run in the shell.\nhint: call " + h.Commands[0].Tool + " to see how")), nil
	}
	return h.Backends.Handle(ctx, call)
}
