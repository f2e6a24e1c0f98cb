package pith_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith"
)

// greeter is a server made of one Go function.
func greeter() pith.Server {
	return pith.Server{Name: "hello", Funcs: []pith.Func{{
		Name:        "greet",
		Description: "Greet a person by name.",
		InputSchema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]}`),
		ReadOnly:    true,
		Run: func(_ context.Context, arguments json.RawMessage) (pith.Result, error) {
			var input struct{ Name string }
			err := json.Unmarshal(arguments, &input)
			return pith.TextResult("Hello, " + input.Name + "!"), err
		},
	}}}
}

// Hand the tools to a model, and pass each call that it makes straight back.
func Example() {
	ctx := context.Background()
	proxy, err := pith.Open(ctx, pith.Options{Level: pith.LevelMedium, Servers: []pith.Server{{
		Name: "clock",
		Funcs: []pith.Func{{
			Name: "today", Description: "Name the day of the week.",
			Run: func(context.Context, json.RawMessage) (pith.Result, error) { return pith.TextResult("Friday"), nil },
		}},
	}}})
	if err != nil {
		log.Fatal(err)
	}
	defer proxy.Close()

	tools, err := proxy.Tools(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for _, tool := range tools {
		fmt.Println(tool.Name)
	}

	// The model's answer:
	name, arguments := "clock_invoke_tool", `{"tool_name": "today"}`
	result, err := proxy.Call(ctx, name, json.RawMessage(arguments))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Text())
	// Output:
	// clock_get_tool_schema
	// clock_invoke_tool
	// pith_retrieve
	// Friday
}

func ExampleProxy_Search() {
	ctx := context.Background()
	proxy, err := pith.Open(ctx, pith.Options{Servers: []pith.Server{greeter()}})
	if err != nil {
		log.Fatal(err)
	}
	defer proxy.Close()

	hits, err := proxy.Search(ctx, "greet someone", 1)
	if err != nil {
		log.Fatal(err)
	}
	result, err := proxy.Call(ctx, hits[0].Name, json.RawMessage(`{"name": "world"}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(hits[0].Name, "says", result.Text())
	// Output: hello_greet says Hello, world!
}

func ExampleProxy_Compress() {
	ctx := context.Background()
	proxy, err := pith.Open(ctx, pith.Options{Budget: 300})
	if err != nil {
		log.Fatal(err)
	}
	defer proxy.Close()

	var rows []string
	for id := range 1000 {
		rows = append(rows, fmt.Sprintf(`{"id":%d,"title":"Order %d"}`, id, id*7))
	}
	view, err := proxy.Compress(ctx, pith.TextResult("["+strings.Join(rows, ",")+"]"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("under 1,200 characters:", len(view.Text()) < 1200)

	part, err := proxy.Retrieve(ctx, view.Handle(), pith.Part{JQ: ".[700]"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(part.Text())
	// Output:
	// under 1,200 characters: true
	// {"id":700,"title":"Order 4900"}
}

// Hand pith to a client of the official Go SDK.
func ExampleProxy_Serve() {
	ctx := context.Background()
	proxy, err := pith.Open(ctx, pith.Options{Servers: []pith.Server{greeter()}})
	if err != nil {
		log.Fatal(err)
	}
	defer proxy.Close()

	near, far := net.Pipe()
	go func() { _ = proxy.Serve(ctx, far, far) }() // it ends with the session

	client := mcp.NewClient(&mcp.Implementation{Name: "example", Version: "1"}, nil)
	session, err := client.Connect(ctx, &mcp.IOTransport{Reader: near, Writer: near}, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer session.Close()

	result, err := session.CallTool(ctx, &mcp.CallToolParams{
		Name:      "pith_call",
		Arguments: json.RawMessage(`{"tool": "hello_greet", "arguments": {"name": "SDK"}}`),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Content[0].(*mcp.TextContent).Text)
	// Output: Hello, SDK!
}
